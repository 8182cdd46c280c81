//! Names that the headers no longer declare, but that wheels for older versions of the stable ABI still import.

/// Exports each former name as a jump to the function that has taken its place.
macro_rules! aliases {
    ($($former:ident = $present:ident;)*) => {$(
        const _: () = {
            unsafe extern "C" {
                #[link_name = stringify!($present)]
                static PRESENT: u8;
            }

            #[unsafe(naked)]
            #[unsafe(export_name = stringify!($former))]
            unsafe extern "C" fn jump() {
                std::arch::naked_asm!("jmp {}", sym PRESENT)
            }
        };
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
