//! Checks what `pin_layout!` pins against CPython 3.14's real headers.

use std::process::Command;

/// A layout's name, its size or `_`, and its pinned offsets.
pub type Pin = (&'static str, &'static str, &'static [usize]);

#[linkme::distributed_slice]
pub static PINS: [Pin];

/// Each layout, its C struct, and the C names of its pinned fields in order. `@n` is `n` bytes into a field, and
/// `struct.field` is a layout for the part of the struct from that field on.
const C_NAMES: &str = "
    Allocator PyMemAllocatorEx malloc calloc realloc free
    AnySet PySetObject fill
    BaseException PyBaseExceptionObject dict args traceback context cause suppress_context
    ByteArray PyByteArrayObject ob_base@16 ob_alloc ob_bytes ob_start ob_exports
    Bytes PyBytesObject ob_base@16 ob_shash
    CellObject PyCellObject ob_ref
    Code PyCodeObject co_flags co_argcount co_nlocalsplus co_nfreevars co_filename co_name _co_firsttraceable
    Complex PyComplexObject cval
    Config PyConfig argv stdio_encoding program_name run_command
    Date PyDateTime_Date hashcode hastzinfo data data@4
    DateTime PyDateTime_DateTime data@7 fold tzinfo
    DateTimeApi PyDateTime_CAPI TimeZone_UTC Date_FromDate Delta_FromDelta DateTime_FromTimestamp Time_FromTimeAndFold
    Delta PyDateTime_Delta hashcode days seconds microseconds
    Descriptor PyDescrObject d_type d_name
    Dict PyDictObject ma_used
    Export PyLongExport negative ndigits digits _reserved
    Extension PyCompactUnicodeObject.utf8_length utf8_length utf8
    Float PyFloatObject ob_fval
    FrameObject _frame f_back f_lineno
    FrozenSet PySetObject
    Function PyFunctionObject func_globals func_code func_defaults func_closure func_module func_annotations vectorcall
    GetSetDef PyGetSetDef get set doc closure
    GetSetDescriptor PyGetSetDescrObject d_getset
    HeapType _heaptypeobject as_async as_number as_mapping as_sequence as_buffer ht_name ht_qualname ht_module ht_token
    HeapVec<u8> PyListObject.ob_base@16 ob_base@16 ob_item allocated
    InstanceMethod PyInstanceMethodObject func
    Int _longobject long_value long_value@8
    List PyListObject ob_base@16
    MemberDef PyMemberDef type_ offset flags doc
    MemberDescriptor PyMemberDescrObject d_member
    MemoryView PyMemoryViewObject view
    Method PyMethodObject im_func im_self
    MethodDef PyMethodDef ml_meth ml_flags ml_doc
    MethodDescriptor PyMethodDescrObject d_method
    ModuleDef PyModuleDef m_base@24 m_name m_size m_methods m_slots
    NativeFunction PyCFunctionObject m_ml m_self m_module vectorcall
    NativeMethod PyCMethodObject mm_class
    NumberSlots PyNumberMethods nb_bool nb_float nb_index
    Object _object - ob_type
    PreConfig PyPreConfig utf8_mode
    RawBuffer Py_buffer obj readonly format
    Reference _PyWeakReference vectorcall
    SequenceSlots PySequenceMethods sq_ass_item sq_contains
    Set PySetObject
    Slice PySliceObject start stop step
    SlotWrapper PyWrapperDescrObject d_base d_wrapped
    Spec PyType_Spec basicsize itemsize flags slots
    Status PyStatus err_msg exitcode
    StopIteration PyStopIterationObject value
    Str PyASCIIObject length hash state
    Table PySetObject.fill used
    ThreadState _ts interp _status current_exception exc_info gilstate_counter async_gen_firstiter async_gen_finalizer
    Time PyDateTime_Time hashcode hastzinfo data fold tzinfo
    Traceback _traceback tb_next tb_frame tb_lasti
    Tuple PyTupleObject ob_base@16 ob_hash
    Type _typeobject tp_name tp_basicsize tp_dealloc tp_vectorcall_offset tp_as_number tp_hash tp_call tp_getattro \
        tp_as_buffer tp_flags tp_traverse tp_weaklistoffset tp_iternext tp_methods tp_base tp_dict tp_dictoffset \
        tp_alloc tp_new tp_free tp_bases tp_mro tp_version_tag tp_finalize tp_vectorcall
    View _PyDictViewObject dv_dict
    Weak _PyWeakReference wr_object wr_callback
    WrapperDef wrapperbase wrapper doc flags
    Writer _PyUnicodeWriter data kind maxchar size pos min_length min_char overallocate
";

/// Binding tools include the internal headers too.
const HEADERS: &str = "
    #include <Python.h>
    #include <datetime.h>
    #define Py_BUILD_CORE
    #include <internal/pycore_dict.h>
    #include <internal/pycore_frame.h>
";

/// Layouts whose C struct counts the first item that follows it, or has more that no extension reads.
const SHORTER: &[&str] = &["Bytes", "Tuple", "Weak"];

/// What bindgen makes of the headers, without white space.
fn bindings() -> String {
    let reference =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/reference")).output().expect("the tool runs");
    let include = format!("{}/cpython/include/python3.14", str::from_utf8(&reference.stdout).expect("a path").trim());
    let builder = bindgen::builder().header_contents("layouts.h", HEADERS).clang_args(["-I", &include]);
    builder.generate().expect("the headers parse").to_string().split_whitespace().collect()
}

/// The number in one of bindgen's layout assertions.
fn asserted(bindings: &str, label: &str) -> usize {
    let (_, after) =
        bindings.split_once(&format!("[\"{label}\"]")).unwrap_or_else(|| panic!("the headers lack {label}"));
    let number = after.split_once("usize]").and_then(|(expression, _)| expression.rsplit('-').next());
    number.and_then(|number| number.parse().ok()).expect("an assertion ends with a number")
}

#[test]
fn layouts_are_those_of_cpythons_headers() {
    let bindings = bindings();
    for &(layout, size, offsets) in PINS.iter() {
        let row = C_NAMES
            .lines()
            .map(|row| row.split_whitespace().collect::<Vec<_>>())
            .find(|row| row.first() == Some(&layout));
        let Some([_, c_struct, fields @ ..]) = row.as_deref() else { panic!("{layout} has no C names") };
        let (c_struct, first) =
            c_struct.split_once('.').map_or((*c_struct, None), |(whole, first)| (whole, Some(first)));
        let offset_of = |field: &str| {
            let (field, within) =
                field.split_once('@').map_or((field, 0), |(field, bytes)| (field, bytes.parse().unwrap()));
            asserted(&bindings, &format!("Offsetoffield:{c_struct}::{field}")) + within
        };
        let start = first.map_or(0, offset_of);
        if let (Ok(size), false) = (size.parse::<usize>(), SHORTER.contains(&layout)) {
            assert_eq!(start + size, asserted(&bindings, &format!("Sizeof{c_struct}")), "the size of {layout}");
        }
        assert_eq!(fields.len(), offsets.len(), "the pinned fields of {layout}");
        for (field, &offset) in fields.iter().zip(offsets).filter(|(field, _)| **field != "-") {
            assert_eq!(start + offset, offset_of(field), "{c_struct}.{field}");
        }
    }
}
