// SPDX-License-Identifier: MIT
//! The engine's messages and errors.
use crate::text::CTexts;
use crate::{raw, Stop};
use std::os::raw::c_void;

/// The value of one conversion of a format. Make it with `into()`.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// For `%d`, `%i`, `%u`, `%o`, `%x`, `%c` and a `*`.
    Integer(i32),
    /// For `%f`, `%e`, `%g` and `%a`.
    Real(f64),
    /// For `%s`.
    Text(&'a [u8]),
}

impl From<i32> for Argument<'_> {
    fn from(integer: i32) -> Self {
        Self::Integer(integer)
    }
}

impl From<f32> for Argument<'_> {
    fn from(real: f32) -> Self {
        Self::Real(real.into())
    }
}

impl From<f64> for Argument<'_> {
    fn from(real: f64) -> Self {
        Self::Real(real)
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Argument<'a> {
    fn from(text: &'a T) -> Self {
        Self::Text(text.as_ref())
    }
}

/// The codes of `Com_Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    Fatal = raw::SF_ERROR_FATAL as isize,
    Drop = raw::SF_ERROR_DROP as isize,
}

/// Takes the engine's own `printf` formats, since formats and arguments are compared apart. Each
/// method panics if the arguments do not fit the format, or a text holds a NUL.
pub struct Console(raw::sf_console);

type Service = unsafe extern "C" fn(*mut c_void, i32, *const u8, *const raw::sf_argument);

impl Console {
    /// # Safety
    /// The harness gave `console`, and the result does not outlast that call.
    pub(crate) unsafe fn new(console: *const raw::sf_console) -> Self {
        Self(*console)
    }

    /// `Com_Printf`.
    #[track_caller]
    pub fn print(&self, format: &str, arguments: &[Argument]) {
        self.send(self.0.print, raw::SF_CONSOLE as i32, format, arguments);
    }

    /// `Com_DPrintf`.
    #[track_caller]
    pub fn print_developer(&self, format: &str, arguments: &[Argument]) {
        self.send(self.0.print, raw::SF_DEVELOPER as i32, format, arguments);
    }

    /// `Com_Error`, which ends the case: `return Err(console.error(..))`.
    #[track_caller]
    pub fn error(&self, code: ErrorCode, format: &str, arguments: &[Argument]) -> Stop {
        self.send(self.0.error, code as i32, format, arguments);
        Stop(())
    }

    #[track_caller]
    fn send(&self, service: Option<Service>, code: i32, format: &str, arguments: &[Argument]) {
        assert!(
            fits(format, arguments),
            "the arguments {arguments:?} do not fit the format {format:?}"
        );
        let mut texts = CTexts::default();
        let format = texts.add(format.as_bytes());
        let mut places = Vec::with_capacity(arguments.len());
        for argument in arguments {
            places.push(match argument {
                Argument::Text(text) => texts.add(text),
                _ => 0,
            });
        }
        let to_c = |(argument, place): (&Argument, usize)| match *argument {
            Argument::Integer(integer) => raw::sf_argument { integer },
            Argument::Real(real) => raw::sf_argument { real },
            Argument::Text(_) => raw::sf_argument {
                text: texts.pointer(place),
            },
        };
        let arguments: Vec<_> = arguments.iter().zip(places).map(to_c).collect();
        let (service, format) = (service.unwrap(), texts.pointer(format));
        // SAFETY: the service reads one argument of the right kind for each conversion.
        unsafe { service(self.0.context, code, format, arguments.as_ptr()) }
    }
}

/// Whether each conversion has its argument, with none left over. Rare conversions never fit, so
/// that the harness cannot read a format in another way.
fn fits(format: &str, arguments: &[Argument]) -> bool {
    use Argument::*;
    let mut arguments = arguments.iter();
    let mut rest = format;
    while let Some((_, conversion)) = rest.split_once('%') {
        if let Some(after) = conversion.strip_prefix('%') {
            rest = after;
            continue;
        }
        let sized = conversion.trim_start_matches(|c| "-+ #'*.0123456789".contains(c));
        let mut stars = conversion[..conversion.len() - sized.len()].matches('*');
        let sizes = ["hh", "h", "ll", "l", "z", "j", "t"];
        let size = sizes.into_iter().find(|size| sized.starts_with(size));
        let mut letters = sized[size.map_or(0, str::len)..].chars();
        let has_numbers = stars.all(|_| matches!(arguments.next(), Some(Integer(_))));
        let has_value = match (size, letters.next(), arguments.next()) {
            (_, Some('d' | 'i' | 'u' | 'o' | 'x' | 'X'), Some(Integer(_))) => true,
            (None, Some('c'), Some(Integer(_))) | (None, Some('s'), Some(Text(_))) => true,
            (None | Some("l"), Some(letter), Some(Real(_))) => "fFeEgGaA".contains(letter),
            _ => false,
        };
        if !has_numbers || !has_value {
            return false;
        }
        rest = letters.as_str();
    }
    arguments.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::{fits, Argument::*};

    #[test]
    fn each_conversion_takes_its_kind() {
        assert!(fits("100%% plain, %%s", &[]));
        let arguments = [Integer(1), Real(2.0), Text(b"x"), Integer(3)];
        assert!(fits("%-3i %.2lf é%s%zu", &arguments));
        assert!(fits("%*.*s", &[Integer(1), Integer(2), Text(b"x")]));
    }

    #[test]
    fn anything_else_is_refused() {
        assert!(!fits("%s", &[]));
        assert!(!fits("%s", &[Integer(1)]));
        assert!(!fits("%s", &[Real(1.0)]));
        assert!(!fits("%d", &[Text(b"x")]));
        assert!(!fits("%d", &[Integer(1), Integer(2)]));
        assert!(!fits("%.*s", &[Text(b"x")]));
        assert!(!fits("%.*s", &[Text(b"x"), Text(b"x")]));
        for format in ["%", "%n", "%p", "%1$s", "%ls", "%Lf", "%5%s", "%é"] {
            for argument in [Integer(1), Real(1.0), Text(b"x")] {
                assert!(!fits(format, &[argument]), "{format}");
            }
        }
    }
}
