"""EasyBuild's templates for lists of GPU architectures, with a recipe's spelling of each."""

from stackgen.model.text import Placeholder

GPU_TEMPLATES = {
    template: Placeholder.parse(spelling)
    for template, spelling in {
        "amdgcn_capabilities": "amdgpu_target|*|,",
        "amdgcn_cc_semicolon_sep": "amdgpu_target",
        "amdgcn_cc_space_sep": "amdgpu_target|*",
        "cuda_cc_cmake": "cuda_arch",
        "cuda_cc_nvhpc": "cuda_arch|cc*|,",
        "cuda_cc_semicolon_sep": "cuda_arch|*.*|;",
        "cuda_cc_space_sep": "cuda_arch|*.*",
        "cuda_compute_capabilities": "cuda_arch|*.*|,",
        "cuda_int_comma_sep": "cuda_arch|*|,",
        "cuda_int_semicolon_sep": "cuda_arch",
        "cuda_int_space_sep": "cuda_arch|*",
        "cuda_cc_space_sep_no_period": "cuda_arch|*",
        "cuda_sm_comma_sep": "cuda_arch|sm_*|,",
        "cuda_sm_space_sep": "cuda_arch|sm_*",
    }.items()
}


def template_for(placeholder: Placeholder) -> str | None:
    return next((name for name, each in GPU_TEMPLATES.items() if each == placeholder), None)
