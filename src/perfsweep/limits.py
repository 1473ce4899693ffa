"""Sizes past which input is refused. docs/limits.md lists them for users."""

VARIANTS = 10_000
CONFIG_BYTES = 2 * 2**20
#: Values in one YAML file once its aliases are expanded.
CONFIG_VALUES = 200_000
CONFIG_DEPTH = 40
#: One line of a tool's output. rocprof-compute's widest header is about 60 kB.
LINE_BYTES = 8 * 2**20
#: A file that has to be parsed in one piece, as rocprofv3's and Caliper's JSON. Others are streamed.
WHOLE_FILE_BYTES = 2**30
#: Nested elements in XML, and frames in a call path.
NESTING_DEPTH = 2_000
#: One source tree, after exclusions. It is copied for every build.
SOURCE_FILES = 200_000
SOURCE_BYTES = 8 * 2**30
#: An input file in which placeholders are filled.
TEMPLATE_BYTES = 16 * 2**20
#: Looked through for the first one that meets the constraints, from which a search starts.
CONSTRAINED_COMBINATIONS = 1_000_000
