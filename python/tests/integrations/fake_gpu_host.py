"""Runs Triton on the fake driver, with or without ptxkit, and prints what the driver saw."""

import ctypes
import itertools
import json
import math
import os
import sys
import types

fake = ctypes.CDLL(os.environ["TRITON_LIBCUDA_PATH"] + "/libcuda.so.1")


class Dtype(str):
    is_floating_point = property(lambda self: "float" in self)
    itemsize = property(lambda self: int("".join(filter(str.isdigit, self))) // 8)


class Tensor:
    addresses = itertools.count(1 << 32, 1 << 24)

    def __init__(self, dtype, *shape):
        self.dtype, self.shape, self.address = Dtype(dtype), shape, next(self.addresses)

    def data_ptr(self):
        return self.address

    def stride(self):
        return [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]


# Triton asks PyTorch for the GPU and the stream.
torch = sys.modules["torch"] = types.ModuleType("torch")
torch.Tensor = Tensor
torch.version = types.SimpleNamespace(hip=None)
torch.cuda = types.SimpleNamespace(
    is_available=lambda: True,
    current_device=lambda: 0,
    set_device=None,
    get_device_capability=lambda _: (int(os.environ.get("FAKE_MAJOR", "9")), 0),
    current_stream=lambda _: types.SimpleNamespace(cuda_stream=0),
)

import triton  # noqa: E402
import triton_cases as cases  # noqa: E402

import ptxkit  # noqa: E402

integration = ptxkit.integrations.triton


def last_launch():
    numbers = (ctypes.c_uint64 * 4096)()
    return numbers[: fake.fakeLastLaunch(numbers)]


def last_tensor_map():
    numbers = (ctypes.c_uint64 * 32)()
    fake.fakeLastTensorMap(numbers)
    return list(numbers)


class Recorder:
    """Notes each launch. Only a kernel's cubin says how large its arguments are."""

    def __init__(self):
        self.launches, self._cubins = [], {}
        runtime = triton.knobs.runtime
        runtime.kernel_load_end_hook.add(self._loaded)
        runtime.launch_enter_hook.add(self._before)
        runtime.launch_exit_hook.add(self._after)

    def _loaded(self, module, function, name, files, key):
        with open(files[f"{name}.cubin"], "rb") as file:
            self._cubins[function] = ptxkit.Artifact.from_code(file.read()).kernels[name]

    def _before(self, metadata):
        parameters = self._cubins[metadata.get()["function"]].parameters
        self._sizes = [parameter.size for parameter in parameters]
        sizes = (ctypes.c_size_t * len(parameters))(*self._sizes)
        fake.fakeRecordArguments(sizes, ctypes.c_size_t(len(parameters)))

    def _after(self, metadata):
        seen = last_launch()
        data = iter(seen[9:])
        # The fake driver writes only the address into a tensor map.
        arguments = [bytes(itertools.islice(data, size))[:8].hex() for size in self._sizes]
        self.launches.append(
            {
                "grid": seen[:3],
                "block": seen[3:6],
                "shared": seen[6],
                "attributes": [bit for bit in range(32) if seen[8] >> bit & 1],
                "arguments": arguments,
                "tensor_map": last_tensor_map(),
            }
        )

    def run(self, name):
        self.launches = []
        cases.CASES[name](Tensor)
        return self.launches


def run_cases(*names):
    recorder = Recorder()
    return {name: recorder.run(name) for name in names}


def utilities():
    utils = triton.runtime.driver.active.utils
    kernel = cases.fresh(cases.scale)[(1,)](Tensor("float32", 8), Tensor("float32", 8), 2.0, 8)
    utils.set_printf_fifo_size(12345)
    limit = ctypes.c_size_t()
    fake.cuCtxGetLimit(ctypes.byref(limit), 1)
    answers = {
        "properties": utils.get_device_properties(0),
        "resources": [kernel.n_regs, kernel.n_spills, kernel.n_max_threads],
        "clusters": utils.cuOccupancyMaxActiveClusters(kernel.function, 0, 4),
        "limit": limit.value,
    }
    if not triton.__version__.startswith("3.6."):
        shape, strides = [2, 8, 9, 64], [4608, 576, 64, 1]
        utils.fill_tma_descriptor_im2col(
            4096, 3, 2, 6, [32, 64], shape, strides, 1, [-1, -2], [1, 2], [1, 2, 3, 1]
        )
        utils.set_current_device(1)
        answers["im2col"] = last_tensor_map()
        answers["device"] = [utils.get_current_device(), *utils.get_device_capability(1)]
        answers["stream"] = [utils.get_default_stream(0), utils.is_stream_capturing(0)]
    return answers


def errors():
    x, on_host = Tensor("float32", 8), Tensor("float32", 8)
    on_host.address += 1
    kernel = cases.fresh(cases.add_pairs)[(1,)](x, (x, 2.5), ((5, 19), -3))
    calls = {
        "host tensor": ((1, 1, 1), on_host, (x, 2.5), ((5, 19), -3)),
        "no tensor": ((1, 1, 1), "x", (x, 2.5), ((5, 19), -3)),
        "float for int": ((1, 1, 1), x, (x, 2.5), ((5, 19), 0.5)),
        "large int": ((1, 1, 1), x, (x, 2.5), ((5, 19), 2**32)),
        "too few": ((1, 1, 1), x, (x, 2.5)),
        "long tuple": ((1, 1, 1), x, (x, 2.5, 1), ((5, 19), -3)),
        "large grid": ((1, 65536, 1), x, (x, 2.5), ((5, 19), -3)),
    }
    raised = {}
    for name, (grid, *arguments) in calls.items():
        try:
            kernel[grid](*arguments)
        except Exception as error:
            raised[name] = f"{type(error).__name__}: {error}"
    return raised


def hooks():
    """Launches with an empty chain, with a hook added to it, and with a function in its place."""
    runtime, kernel, seen = triton.knobs.runtime, cases.fresh(cases.scale), []
    x = Tensor("float32", 8)
    kernel[(1,)](x, x, 2.0, 8)
    runtime.launch_exit_hook.add(lambda metadata: seen.append(["chain", metadata.get()["name"]]))
    kernel[(1,)](x, x, 2.0, 8)
    runtime.launch_exit_hook = lambda metadata: seen.append(["function", metadata.get()["name"]])
    kernel[(1,)](x, x, 2.0, 8)
    return seen


def switching():
    """Launches each side's kernel after each switch, and then drops them."""
    recorder, kernels, launches = Recorder(), [], []
    source = cases.TensorDescriptor.from_tensor(Tensor("float32", 3, 5, 12), [4, 8, 16])
    out = Tensor("float32", 512)
    for switch in (integration.enable, integration.disable, integration.enable):
        switch()
        kernels.append(cases.fresh(cases.copy_box))
        for kernel in kernels:
            compiled = kernel[(1,)](source, out)
            launches.append([hasattr(compiled.metadata, "ptxkit_version"), recorder.launches[-1]])
    kernels.pop(1).device_caches.clear()
    integration.disable()
    kernels.pop(0).device_caches.clear()
    return launches


def autotuning():
    """The first configuration needs more threads than the fake GPU allows."""
    configs = [triton.Config({"BLOCK": 1024}, num_warps=warps) for warps in (32, 4, 8)]

    def warps_as_time(call, quantiles):
        call()
        return [1 / last_launch()[3]] * 3

    tuned = triton.autotune(configs, key=[], do_bench=warps_as_time)(cases.fresh(cases.scale))
    tuned[(1,)](Tensor("float32", 1024), Tensor("float32", 1024), 2.0)
    return tuned.best_config.num_warps


if __name__ == "__main__":
    side, function, *arguments = sys.argv[1:]
    assert side == "stock" or integration.enable()
    print(json.dumps(globals()[function](*arguments)))
