/* The variadic half of the C API, which stable Rust cannot define. Each export jumps to its shim here, which hands
   the fixed arguments and a va_list to the body in Rust. Every fixed argument is one word. */

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define WORDS_1 void *a
#define WORDS_2 WORDS_1, void *b
#define WORDS_3 WORDS_2, void *c
#define WORDS_4 WORDS_3, void *d
#define WORDS_6 WORDS_4, void *e, void *f

#define SHIM(result, name, words, last, ...)                     \
    result _rvm_body_##name(words, va_list *rest);               \
    result rvm_shim_##name(words, ...) {                         \
        va_list rest;                                            \
        va_start(rest, last);                                    \
        result outcome = _rvm_body_##name(__VA_ARGS__, &rest);   \
        va_end(rest);                                            \
        return outcome;                                          \
    }

#define AFTER_1(result, name) SHIM(result, name, WORDS_1, a, a)
#define AFTER_2(result, name) SHIM(result, name, WORDS_2, b, a, b)
#define AFTER_3(result, name) SHIM(result, name, WORDS_3, c, a, b, c)
#define AFTER_4(result, name) SHIM(result, name, WORDS_4, d, a, b, c, d)
#define AFTER_6(result, name) SHIM(result, name, WORDS_6, f, a, b, c, d, e, f)

AFTER_2(int, PyArg_Parse)
AFTER_2(int, PyArg_ParseTuple)
AFTER_4(int, PyArg_ParseTupleAndKeywords)
AFTER_4(int, PyArg_UnpackTuple)
AFTER_3(int, _PyArg_ParseStack)
AFTER_4(int, _PyArg_ParseStackAndKeywords)
AFTER_3(int, _PyArg_ParseTupleAndKeywordsFast)
AFTER_2(void *, PyErr_Format)
AFTER_1(void *, PyErr_FormatUnraisable)
AFTER_3(int, PyErr_ResourceWarning)
AFTER_6(int, PyErr_WarnExplicitFormat)
AFTER_3(int, PyErr_WarnFormat)
AFTER_2(void *, _PyErr_FormatFromCause)
AFTER_3(int, PyOS_snprintf)
AFTER_2(void *, PyObject_CallFunction)
AFTER_1(void *, PyObject_CallFunctionObjArgs)
AFTER_3(void *, PyObject_CallMethod)
AFTER_3(void *, _PyObject_CallMethodId)
AFTER_2(void *, PyObject_CallMethodObjArgs)
AFTER_2(int, PySys_Audit)
AFTER_1(int, PySys_FormatStderr)
AFTER_1(int, PySys_FormatStdout)
AFTER_1(int, PySys_WriteStderr)
AFTER_1(int, PySys_WriteStdout)
AFTER_1(void *, PyTuple_Pack)
AFTER_1(void *, PyUnicode_FromFormat)
AFTER_2(int, PyUnicodeWriter_Format)
AFTER_1(void *, PyBytes_FromFormat)
AFTER_1(void *, Py_BuildValue)

int rvm_print(va_list *list, char *buffer, size_t size, const char *format) {
    return vsnprintf(buffer, size, format, *list);
}

_Static_assert(sizeof(va_list) <= 4 * sizeof(void *), "a va_list fits in Rust's VaList");

void rvm_copy_list(va_list *copy, va_list list) { va_copy(*copy, list); }

int32_t rvm_next_int(va_list *list) { return va_arg(*list, int32_t); }
int64_t rvm_next_long(va_list *list) { return va_arg(*list, int64_t); }
double rvm_next_double(va_list *list) { return va_arg(*list, double); }
void *rvm_next_pointer(va_list *list) { return va_arg(*list, void *); }
