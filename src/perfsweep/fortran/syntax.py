"""Which nodes of the syntax tree are statements, and which are variables."""

from tree_sitter import Node

_IDLE = """
comment statement_label use_statement implicit_statement import_statement interface variable_declaration
variable_modification derived_type_definition parameter_statement save_statement common_statement
data_statement equivalence_statement format_statement namelist_statement internal_procedures
block_label_start_expression enum public_statement private_statement program_statement subroutine_statement
function_statement module_procedure_statement preproc_linemarker do_label_virtual
"""
_IDLE_TYPES = set(_IDLE.split())


def statements(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.type not in _IDLE_TYPES and not node.type.startswith("end_")]


def is_name(name: Node) -> bool:
    """False for the keyword of an argument."""
    return not (name.parent and name.parent.type == "keyword_argument" and name.parent.children[0] == name)


def designator(node: Node) -> Node:
    """With its subscripts and components."""
    while (
        node.parent
        and node.parent.type in ("call_expression", "derived_type_member_expression")
        and node.parent.children[0] == node
    ):
        node = node.parent
    return node
