//! Narrow structs that are read from JSON objects.

/// Declares a struct with the key of each field, and how to [`Parse`](super::Parse) it.
///
/// A field that is absent keeps its default unless it is `required`. One that comes twice is an error.
/// Unknown keys are passed over, and a key without a field is passed over sooner.
///
/// No record may contain itself: nothing limits how deep a line is nested.
///
/// Keys may come in any order, but are tried in this one: an object that keeps to it is read with one
/// comparison for each key, where a derived parser finds the key's end and then looks it up.
macro_rules! record {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$($lifetime:lifetime)? $(,)? $($parameter:ident)?>)? {$(
            $($key:literal)|+
            $($($required:ident)? => $(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $kind:ty)?,
        )*}
    )*) => {$(
        $(#[$attribute])*
        #[derive(Default)]
        $visibility struct $name$(<$($lifetime,)? $($parameter)?>)? {
            $($($(#[$field_attribute])* $field_visibility $field: $kind,)?)*
        }

        impl<'a, $($($parameter: $crate::jsonl::Parse<'a>)?)?> $crate::jsonl::Parse<'a>
            for $name$(<$($lifetime,)? $($parameter)?>)?
        {
            fn read(&mut self, scanner: &mut $crate::jsonl::Scanner<'a>) -> Result<(), $crate::jsonl::BadLine> {
                $($(let mut $field = false;)?)*
                let mut has_more = scanner.enter_object()?;
                while has_more {
                    let left = scanner.rest.len();
                    $(if ($(scanner.takes(concat!('"', $key, '"')))||+)
                        && !$crate::jsonl::record!(@member scanner $(self.$field, $field)?)?
                    {
                        break;
                    })*
                    has_more = scanner.rest.len() < left
                        || match &*scanner.value::<$crate::jsonl::Text>()? {
                            // These come here only if they are written with escapes.
                            $($($key)|+ => $crate::jsonl::record!(@member scanner $(self.$field, $field)?)?,)*
                            _ => $crate::jsonl::record!(@member scanner)?,
                        };
                }
                $($($($crate::jsonl::record!(@$required $field);)?)?)*
                Ok(())
            }
        }
    )*};
    (@member $scanner:ident) => { $scanner.member(&mut $crate::jsonl::Ignored, &mut false) };
    (@member $scanner:ident $value:expr, $was_seen:ident) => { $scanner.member(&mut $value, &mut $was_seen) };
    (@required $was_seen:ident) => {
        if !$was_seen {
            return Err($crate::jsonl::BadLine);
        }
    };
}

pub(crate) use record;
