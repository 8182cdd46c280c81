//! Names that the headers no longer declare, but that wheels for older versions of the stable ABI still import.

/// Exports each former name as a jump to the function that has taken its place.
///
/// Only the assembler is told of the target: LLVM renames a second declaration of a symbol that its unit defines.
macro_rules! aliases {
    ($($former:ident = $present:ident;)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $former() {
            std::arch::naked_asm!(concat!("jmp ", stringify!($present), "@PLT"))
        }
    )*};
}

aliases! {
    PyCFunction_Call = PyObject_Call;
    PyEval_CallFunction = PyObject_CallFunction;
    PyEval_CallMethod = PyObject_CallMethod;
    PyObject_AsCharBuffer = PyObject_AsReadBuffer;
    _PyArg_Parse_SizeT = PyArg_Parse;
    _PyArg_ParseTuple_SizeT = PyArg_ParseTuple;
    _PyArg_ParseTupleAndKeywords_SizeT = PyArg_ParseTupleAndKeywords;
    _PyArg_VaParse_SizeT = PyArg_VaParse;
    _PyArg_VaParseTupleAndKeywords_SizeT = PyArg_VaParseTupleAndKeywords;
    _PyObject_CallFunction_SizeT = PyObject_CallFunction;
    _PyObject_CallMethod_SizeT = PyObject_CallMethod;
    _Py_BuildValue_SizeT = Py_BuildValue;
    _Py_VaBuildValue_SizeT = Py_VaBuildValue;
}
