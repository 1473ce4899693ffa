import pytest

from perfsweep.readers.directions import direction
from perfsweep.readers.names import decode, kernel_labels

LABELS = {
    "advect$flow_mod_$ck_L40_1": "flow_mod::advect:40",
    "advect$flow_mod_$ck_L40_1_cce$noloop$form.kd": "flow_mod::advect:40",
    "my_prog__cray$mt$p0001": "my_prog#1",
    "advect$flow_mod__cray$mt$p0002": "flow_mod::advect#2",
    "axpy_$ck_L35_1 [clone .kd]": "axpy:35",
    "__omp_offloading_32_2f3c6__QMnorm_modPnorm_l26 (.kd)": "norm_mod::norm:26",
    "__omp_offloading_30_57b9f__QQmain_l7": "main:7",
    "__omp_offloading_30_57b9f__QMflowFstepPinner_l9": "flow::inner:9",
    "__omp_offloading_73ac72ce_1f01e992_run_l30_cce$noloop$form": "run:30",
    "__omp_offloading_2d_18a8108__Z2mmlllid_l28": "mm:28",
    "nvkernel_ppush__F1L665_1_": "ppush:665",
    "nvkernel_MAIN__F1L37_2_": "main:37",
    "compute_tendencies_z_334_gpu": "compute_tendencies_z:334",
    "reductions_871_gpu__red": "reductions:871 (reduction)",
    "_8layers_c_relu_forward_118_gpu": "relu_forward:118",
    "__dynamics_MOD_advance$_omp_fn$0": "dynamics::advance#0",
    "__dynamics_MOD_advance._omp_fn.2": "dynamics::advance#2",
    "MAIN__$_omp_fn$1": "main#1",
    "flow_mp_advect_": "flow::advect",
    "void ocean::scale<double, (int)3>(double *, int)": "ocean::scale<double,3>",
    "void ocean::scale<double, 3u>(double*, int) [clone .kd]": "ocean::scale<double,3>",
}


@pytest.mark.parametrize(("symbol", "label"), LABELS.items())
def test_a_symbol_is_decoded_to_module_routine_and_line(symbol, label):
    assert decode(symbol).label == label
    assert decode(label).label == label


@pytest.mark.parametrize(
    ("mangled", "demangled", "label"),
    [
        ("_Z4axpyIfEvT_PS0_.kd", "void axpy<float>(float, float*)", "axpy<float>"),
        ("_Z4axpyIdEvT_PS0_", "void axpy<double>(double, double *)", "axpy<double>"),
        (
            "_ZN5ocean5scaleIdLj3EEEvPT_i",
            "void ocean::scale<double, 3u>(double*, int)",
            "ocean::scale<double,3>",
        ),
        ("_ZN5oceanL5flushEv", "ocean::flush()", "ocean::flush"),
        ("_ZN12_GLOBAL__N_14fillEPd", "(anonymous namespace)::fill(double*)", "fill"),
    ],
)
def test_a_cpp_kernel_has_one_label_mangled_or_not(mangled, demangled, label):
    assert decode(mangled).label == decode(demangled).label == label


@pytest.mark.parametrize("name", ["_Z4axpyIfEvT", "_Z9axpy", "_Z\0", "f", "Pd"])
def test_a_name_that_is_no_whole_cpp_symbol_is_kept(name):
    assert decode(name).label == name


def test_a_rebuild_keeps_the_label():
    assert decode("__omp_offloading_32_2f3c6__QMaPb_l26") == decode("__omp_offloading_30_57b9f__QMaPb_l26")


def test_kernels_that_would_share_a_label_are_numbered():
    labels = kernel_labels(["step$m_$ck_L40_2", "step$m_$ck_L40_1", "step$m_$ck_L40_1.kd"])
    assert list(labels.values()) == ["m::step:40 [2]", "m::step:40 [1]", "m::step:40 [1]"]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("[CUDA memcpy HtoD]", "host to device"),
        ("[CUDA memcpy Device-to-Host]", "device to host"),
        ("[CUDA Unified Memory memcpy DtoH]", "device to host (unified memory)"),
        ("[CUDA memcpy PtoP]", "device to device"),
        ("MEMORY_COPY_HOST_TO_DEVICE", "host to device"),
        ("CopyDeviceToHost", "device to host"),
        ("[CUDA memset]", "memset"),
        ("async-copy", "copy"),
    ],
)
def test_copies_have_one_label_for_each_direction(name, label):
    assert direction(name) == label
