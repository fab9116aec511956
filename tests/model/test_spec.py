import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackgen.model import GpuArch, Spec


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("CLBlast@1.6.3+shared~netlib", "clblast@1.6.3 +shared ~netlib"),
        ("a -b c=true", "a ~b +c"),
        (
            "@1.2:, 2 k=a,b target=zen3: %gcc@14 ^z@2: +x",
            "@1.2:,2 k=a,b target=zen3: %gcc@14 ^z@2: +x",
        ),
        ("^[virtuals=opencl] pocl", "^[virtuals=opencl] pocl"),
        ("a cuda_arch=9.0a,sm_80,90a", "a cuda_arch=80,90a"),
        ("a amdgpu_target=gfx942,gfx90a:xnack+ ~b", "a amdgpu_target=gfx90a:xnack+,gfx942 ~b"),
        ("a k='two words'", "a k='two words'"),
    ],
)
def test_a_spec_is_read_as_spack_reads_it(typed, spelled):
    assert str(Spec.parse(typed)) == spelled


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("%gcc +cuda", "write the % part last"),
        ("a b", "stands alone"),
        ("a +x ~x", "set twice"),
        ("a@1@2", "second version"),
        ("a cuda_arch=gfx90a", "not a value of cuda_arch"),
        ("a cuda_arch=sm_91", "not a known GPU architecture"),
        ("a $(id)", "cannot read"),
        ("a" + " +b" * 5000, "at most"),
    ],
)
def test_a_bad_spec_names_the_cause(typed, cause):
    with pytest.raises(ValueError, match=cause):
        Spec.parse(typed)


def test_an_architecture_is_one_value_in_every_spelling():
    [architecture] = {GpuArch.parse(text) for text in ("90a", "9.0a", "sm_90a", "SM_90a")}
    assert (architecture.name, architecture.spack, architecture.easybuild) == (
        "sm_90a",
        "90a",
        "9.0a",
    )


PIECES = [
    *"@:=,+~-%^ .'\"[]é\n",
    "a",
    "gcc",
    "1",
    "2.0",
    "target",
    "cuda_arch",
    "90",
    "[virtuals=x]",
]


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_clear_error_or_a_spec_that_survives_being_written(text):
    try:
        spec = Spec.parse(text)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert Spec.parse(str(spec)) == spec
