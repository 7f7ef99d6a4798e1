// SPDX-License-Identifier: MIT
//! Texts and arrays, between their C and Rust forms.
use std::{ffi::CStr, slice};

/// # Safety
/// `text` is null, or ends in NUL and lasts for `'a`.
pub unsafe fn from_c<'a>(text: *const u8) -> Option<&'a [u8]> {
    (!text.is_null()).then(|| CStr::from_ptr(text.cast()).to_bytes())
}

/// A negative count is no items.
///
/// # Safety
/// That many items are there, and last for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: i32) -> &'a [T] {
    match count {
        1.. => slice::from_raw_parts(first, count as usize),
        _ => &[],
    }
}

/// Copies of texts, each with a NUL after it.
#[derive(Default)]
pub struct CTexts(Vec<u8>);

impl CTexts {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Returns the place of the copy. Panics at a NUL, since the rest would not be compared.
    #[track_caller]
    pub fn add(&mut self, text: &[u8]) -> usize {
        assert!(!text.contains(&0), "a text for slicefuzz holds a NUL");
        let place = self.0.len();
        self.0.extend_from_slice(text);
        self.0.push(0);
        place
    }

    /// It lasts until the next change.
    pub fn pointer(&self, place: usize) -> *const u8 {
        self.0[place..].as_ptr()
    }
}
