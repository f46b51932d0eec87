// Tells when PyTorch is the one that asks for an array's memory. It ignores part of what each of
// the two protocols says about that memory, and neither protocol names the consumer.
#ifndef STRIDEWISE_PYTHON_BINDINGS_PYTORCH_H_
#define STRIDEWISE_PYTHON_BINDINGS_PYTORCH_H_

namespace sw::python {

// To be called straight from the bf_getbuffer slot. torch.asarray prefers a buffer to DLPack, asks
// for no format, and takes the bytes for float32. Its flags are those of `readinto` and `hashlib`.
bool IsPytorchAskingForBuffer();

// To be called from within Array.__dlpack__. PyTorch's tensors are writable whatever the flags say.
bool IsPytorchAskingForCapsule();

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_PYTORCH_H_
