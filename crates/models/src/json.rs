//! JSON read in place, as spans of the original bytes, and edited by splicing. `serde_json` validates each value.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

/// No object of a model API has nearly so many fields.
const MOST_FIELDS: usize = 200;

pub type Span = Range<usize>;

/// Why a request or a response cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

impl Unreadable {
    fn at(byte: usize) -> Self {
        Self(format!("it is not valid JSON near byte {byte}"))
    }
}

/// `json` with U+FFFD for each escaped half of a surrogate pair that stands alone. JavaScript writes these when it cuts
/// a string, and serde refuses them.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    const WIDTH: usize = r"\ud800".len();
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + WIDTH)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    // Most texts have many escapes, and none of this kind.
    let Some(_) = memchr::memmem::find(json.as_bytes(), br"\u") else { return mended };
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + WIDTH), Some(0xdc00..0xe000)) => next = at + 2 * WIDTH,
            Some(0xd800..0xe000) => mended.to_mut().replace_range(at..at + WIDTH, r"\ufffd"),
            _ => {}
        }
    }
    mended
}

/// Parses a value, mending its text if need be.
pub fn value(bytes: &[u8]) -> Option<Value> {
    let mended = |_| serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(bytes)));
    serde_json::from_slice(bytes).or_else(mended).ok()
}

/// A place in a JSON text.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'b> {
    pub bytes: &'b [u8],
    pub at: usize,
}

impl<'b> Cursor<'b> {
    /// Skips blanks, and returns the byte after them.
    pub fn peek(&mut self) -> Option<u8> {
        while matches!(self.bytes.get(self.at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }

    /// Moves past `byte`, if that comes next.
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, byte: u8) -> Result<(), Unreadable> {
        self.eat(byte).then_some(()).ok_or_else(|| Unreadable::at(self.at))
    }

    /// Moves past one valid value.
    pub fn skip(&mut self) -> Result<Span, Unreadable> {
        self.peek();
        let start = self.at;
        let rest = self.bytes.get(start..).unwrap_or_default();
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        values.next().and_then(Result::ok).ok_or_else(|| Unreadable::at(start))?;
        self.at += values.byte_offset();
        Ok(start..self.at)
    }

    /// Moves past the rest of a list, showing each item to `visit`. `is_first` if none came before.
    pub fn items(
        &mut self,
        mut is_first: bool,
        mut visit: impl FnMut(Span) -> Result<(), Unreadable>,
    ) -> Result<(), Unreadable> {
        while !self.eat(b']') {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            visit(self.skip()?)?;
        }
        Ok(())
    }

    /// Moves past an object. `skip` moves past each field's value, given its name.
    pub fn object(
        &mut self,
        mut skip: impl FnMut(&str, &mut Self) -> Result<Span, Unreadable>,
    ) -> Result<Object<'b>, Unreadable> {
        self.expect(b'{')?;
        let mut object = Object { bytes: self.bytes, span: self.at - 1..self.at, fields: Vec::with_capacity(8) };
        while !self.eat(b'}') {
            if !object.fields.is_empty() {
                self.expect(b',')?;
            }
            let name = self.name()?;
            // Servers differ in which of two they take.
            if object.fields.iter().any(|(known, _)| is_same_name(known, &name)) {
                return Err(Unreadable(format!("it gives `{}` twice", checkrein_core::one_line(&name, 40))));
            }
            if object.fields.len() >= MOST_FIELDS {
                return Err(Unreadable(format!("one of its objects has over {MOST_FIELDS} fields")));
            }
            self.expect(b':')?;
            let span = skip(&name, self)?;
            object.fields.push((name, span));
        }
        object.span.end = self.at;
        Ok(object)
    }

    fn name(&mut self) -> Result<Cow<'b, str>, Unreadable> {
        let span = self.skip()?;
        let quoted = self.bytes.get(span.clone()).unwrap_or_default();
        let plain = serde_json::from_slice(quoted).map(Cow::Borrowed);
        plain.or_else(|_| serde_json::from_slice(quoted).map(Cow::Owned)).map_err(|_| Unreadable::at(span.start))
    }
}

/// Whether some server takes two names for one field: Google's reads snake and camel case, and Go's any letter case.
pub fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// An object whose values are not parsed until asked for.
#[derive(Clone, Debug)]
pub struct Object<'b> {
    pub(crate) bytes: &'b [u8],
    pub(crate) span: Span,
    fields: Vec<(Cow<'b, str>, Span)>,
}

impl<'b> Object<'b> {
    pub(crate) fn at(bytes: &'b [u8], at: usize) -> Result<Self, Unreadable> {
        Cursor { bytes, at }.object(|_, cursor| cursor.skip())
    }

    pub(crate) fn span_of(&self, name: &str) -> Option<Span> {
        self.fields.iter().find(|(known, _)| is_same_name(known, name)).map(|(_, span)| span.clone())
    }

    /// A field's bytes, unless it is absent or null.
    pub(crate) fn raw(&self, name: &str) -> Option<&'b [u8]> {
        self.bytes.get(self.span_of(name)?).filter(|raw| *raw != b"null")
    }

    pub(crate) fn value(&self) -> Value {
        self.bytes.get(self.span.clone()).and_then(value).unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub(crate) fn get(&self, name: &str) -> Value {
        self.raw(name).and_then(value).unwrap_or_default()
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        serde_json::from_slice(self.raw(name)?).ok()
    }

    /// A field that must be a count, if it is there.
    pub(crate) fn count(&self, name: &str) -> Result<Option<u64>, Unreadable> {
        let Some(raw) = self.raw(name) else { return Ok(None) };
        let number = String::from_utf8_lossy(raw).trim_matches('"').parse::<f64>();
        let number = number.map_err(|_| Unreadable(format!("its `{name}` is not a number")))?;
        // Local servers take -1 for no limit.
        Ok((number >= 0.0).then_some(number.ceil() as u64))
    }

    /// A field that is an object.
    pub(crate) fn object(&self, name: &str) -> Result<Option<Self>, Unreadable> {
        let span = self.span_of(name).filter(|span| self.bytes.get(span.start) == Some(&b'{'));
        span.map(|span| Self::at(self.bytes, span.start)).transpose()
    }

    /// The objects in a field that is a list.
    pub(crate) fn objects(&self, name: &str) -> Result<Vec<Self>, Unreadable> {
        let (mut objects, bytes) = (Vec::new(), self.bytes);
        let mut cursor = Cursor { bytes, at: self.span_of(name).map_or(bytes.len(), |span| span.start) };
        if cursor.eat(b'[') {
            cursor.items(true, |item| {
                if bytes.get(item.start) == Some(&b'{') {
                    objects.push(Self::at(bytes, item.start)?);
                }
                Ok(())
            })?;
        }
        Ok(objects)
    }
}

/// Changes to a JSON text that leave every other byte as it was.
#[derive(Debug, Default)]
pub struct Edits(Vec<(Span, String)>);

impl Edits {
    pub(crate) fn replace(&mut self, span: Span, json: impl ToString) {
        self.0.push((span, json.to_string()));
    }

    pub(crate) fn insert(&mut self, at: usize, json: String) {
        self.replace(at..at, json);
    }

    /// Gives a field a value, adding it at the end if need be.
    pub(crate) fn set(&mut self, object: &Object, name: &str, value: impl Into<Value>) {
        let (value, end) = (value.into(), object.span.end - 1);
        let is_first = object.fields.is_empty() && !self.0.iter().any(|(span, _)| span.start == end);
        match object.span_of(name) {
            Some(span) => self.replace(span, value),
            None => self.insert(end, format!("{}\"{name}\":{value}", if is_first { "" } else { "," })),
        }
    }

    /// Gives a value to a field of the object in the field `outer`, adding that too if need be.
    pub(crate) fn set_inside(
        &mut self,
        object: &Object,
        outer: &str,
        name: &str,
        value: u64,
    ) -> Result<(), Unreadable> {
        match object.object(outer)? {
            Some(inner) => self.set(&inner, name, value),
            None => self.set(object, outer, serde_json::json!({name: value})),
        }
        Ok(())
    }

    /// Adds `text` to a field that is a string, or `part` to one that is a list. An absent one becomes `text`.
    pub(crate) fn append(&mut self, object: &Object, name: &str, text: &str, part: Value) {
        match (object.raw(name), object.span_of(name)) {
            (Some([b'"', ..]), Some(span)) => {
                let quoted = Value::from(format!("\n\n{text}")).to_string();
                self.replace(span.end - 1..span.end, quoted.strip_prefix('"').unwrap_or_default());
            }
            (Some([b'[', inside @ .., b']']), Some(span)) => {
                let comma = if inside.trim_ascii().is_empty() { "" } else { "," };
                self.insert(span.end - 1, format!("{comma}{part}"));
            }
            (Some(other), _) => self.set(object, name, format!("{}\n\n{text}", String::from_utf8_lossy(other))),
            (None, _) => self.set(object, name, text),
        }
    }

    /// The edited text; none if there is nothing to change.
    pub(crate) fn apply(mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.0.first()?;
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let added: usize = self.0.iter().map(|(_, json)| json.len()).sum();
        let (mut edited, mut done) = (Vec::with_capacity(bytes.len() + added), 0);
        for (span, json) in self.0 {
            // An edit inside something that was replaced has no place left.
            if let Some(kept) = bytes.get(done..span.start) {
                edited.extend_from_slice(kept);
                edited.extend_from_slice(json.as_bytes());
                done = span.end;
            }
        }
        edited.extend_from_slice(bytes.get(done..)?);
        Some(edited)
    }
}
