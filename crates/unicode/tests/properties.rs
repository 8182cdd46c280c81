//! Answers that the data files or the corrections to the dependencies are responsible for.

use rvm_unicode::{Database, Form, names};

#[test]
fn dependencies_have_unicode_16() {
    assert_eq!(caseless::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(unicode_bidi::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(unicode_case_mapping::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(unicode_general_category::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(unicode_normalization::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(unicode_xid::UNICODE_VERSION, (16, 0, 0));
    assert_eq!(names::lookup("HARP"), Some(0x1FA89));
}

#[test]
fn tables_reach_their_first_and_last_lines() {
    assert_eq!(Database::Current.decomposition(0xA0), "<noBreak> 0020");
    assert_eq!(Database::Current.decomposition(0x2FA1D), "2A600");
    assert_eq!(Database::Current.decomposition(0x2FA1E), "");
    assert_eq!(rvm_unicode::numeric(0xBD), Some(0.5));
}

#[test]
fn a_name_must_match_whole() {
    assert_eq!(names::lookup("latin small letter a"), Some(0x61));
    assert_eq!(names::lookup("LINE FEED"), Some(0x0A));
    assert_eq!(names::lookup("CJK UNIFIED IDEOGRAPH-04E00"), None);
    for suffix in 0..2_000 {
        assert_eq!(names::lookup(&format!("SPACE{suffix}")), None);
    }
}

#[test]
fn surrogates_interrupt_composition() {
    let mut composed = Vec::new();
    let text = [0x65, 0x301, 0x65, 0xD800, 0x301].into_iter();
    let outcome = Database::Current.normalize(Form::Nfc, text, |code| {
        composed.push(code);
        Ok::<(), ()>(())
    });
    assert_eq!((outcome, composed), (Ok(()), vec![0xE9, 0x65, 0xD800, 0x301]));
}
