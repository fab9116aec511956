// C = alpha A B + beta C in single precision, against a plain loop.
#include <clblast.h>

#include <cmath>
#include <cstdio>
#include <vector>

// The headers of old releases state no version.
#if defined(RECIPE_MAJOR) && defined(CLBLAST_VERSION_MAJOR)
static_assert(CLBLAST_VERSION_MAJOR == RECIPE_MAJOR && CLBLAST_VERSION_MINOR == RECIPE_MINOR,
              "these headers are not those of the recipe's version");
#endif

// A GPU if any platform has one; otherwise whatever there is.
static cl_device_id choose_device() {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS) return nullptr;
  for (cl_device_type type : std::vector<cl_device_type>{CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL}) {
    for (cl_uint i = 0; i < count && i < 16; i++) {
      cl_device_id device;
      if (clGetDeviceIDs(platforms[i], type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  return nullptr;
}

static std::vector<float> matrix(size_t size, size_t period) {
  std::vector<float> items(size);
  for (size_t i = 0; i < size; i++) items[i] = 0.25f * (i % period) - 1.0f;
  return items;
}

static int check(cl_context context, cl_command_queue queue, size_t m, size_t n, size_t k) {
  const float alpha = 1.5f, beta = -0.5f;
  std::vector<float> a = matrix(m * k, 7), b = matrix(k * n, 11), c = matrix(m * n, 13);
  std::vector<float> result(c.size());

  auto upload = [&](std::vector<float>& items) {
    const size_t bytes = items.size() * sizeof(float);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, items.data(), nullptr);
  };
  cl_mem product = upload(c);
  const auto as_is = clblast::Transpose::kNo;
  int status = static_cast<int>(clblast::Gemm(clblast::Layout::kRowMajor, as_is, as_is, m, n, k,
                                              alpha, upload(a), 0, k, upload(b), 0, n, beta,
                                              product, 0, n, &queue));
  if (!status)
    status = clEnqueueReadBuffer(queue, product, CL_TRUE, 0, result.size() * sizeof(float),
                                 result.data(), 0, nullptr, nullptr);
  if (status) {
    std::printf("SGEMM failed with status %d\n", status);
    return 1;
  }

  for (size_t row = 0; row < m; row++) {
    for (size_t column = 0; column < n; column++) {
      float sum = 0;
      for (size_t i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
      const float expected = alpha * sum + beta * c[row * n + column];
      const float actual = result[row * n + column];
      if (!(std::fabs(actual - expected) < 1e-3f)) {
        std::printf("%zu rows: C[%zu][%zu] is %g, not %g\n", m, row, column, actual, expected);
        return 1;
      }
    }
  }
  return 0;
}

int main() {
  cl_device_id device = choose_device();
  if (!device) {
    std::puts("no device, skipped");
    return 77;
  }
  char name[256] = "";
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
  std::printf("device: %s\n", name);

  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  // One item, and then either side of a warp and of a tile, and many tiles.
  for (size_t size : {1, 31, 33, 63, 65, 257}) {
    if (check(context, queue, size, size + 2, size + 4)) return 1;
  }
  std::puts("smoke ok");
}
