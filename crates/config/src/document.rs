//! Reads typed values from a JSON file that a person wrote, with errors that name the line.

use std::path::PathBuf;
use std::{fs, io};

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};

use crate::{Error, text};

/// A settings file; a missing one is empty.
pub(crate) struct Document {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    /// False when bytes were replaced in reading, so that writing `text` back would lose them.
    pub(crate) is_faithful: bool,
}

impl Document {
    pub(crate) fn open(path: PathBuf) -> Result<Self, Error> {
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(cause) => return Err(Error::Unreadable { path, cause }),
        };
        let decoded = text::decode(&bytes);
        let is_faithful = decoded.is_some();
        let mut text = decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
        if parse(&text).is_err() {
            (text, _) = text::straighten(&text);
        }
        Ok(Self { path, text, is_faithful })
    }

    /// Gives the file's top-level object to `reader`.
    pub(crate) fn read<T>(&self, reader: impl FnOnce(Table) -> Result<T, Error>) -> Result<T, Error> {
        match parse(&self.text) {
            Ok(None | Some(Value::NullKeyword(_))) => reader(Table { document: self, entries: &[] }),
            Ok(Some(Value::Object(object))) => reader(Table { document: self, entries: &object.properties }),
            Ok(Some(other)) => Err(self.invalid(other.start(), "expected an object, between { and }".into())),
            Err(error) => Err(self.broken(&error)),
        }
    }

    fn broken(&self, error: &ParseError) -> Error {
        let at = error.range().start;
        // The parser lets a string run over lines, and so stumbles only some way past the slip.
        match (text::straighten(&self.text).1.filter(|&quote| quote <= at), error.kind()) {
            (Some(quote), _) => self.invalid(quote, "a closing quote is missing".into()),
            (_, ParseErrorKind::UnexpectedToken | ParseErrorKind::UnexpectedWord) => {
                self.invalid(at, "this is not JSON; text must be in quotes, and a comment must start with //".into())
            }
            (_, kind) => self.invalid(at, kind.to_string().to_lowercase()),
        }
    }

    fn invalid(&self, offset: usize, cause: String) -> Error {
        Error::Invalid { path: self.path.clone(), line: self.line(offset), cause }
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

fn parse(text: &str) -> Result<Option<Value<'_>>, ParseError> {
    Ok(jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())?.value)
}

/// Whether two names differ only in case, spaces and separators, as `base_url` and `baseURL` do.
pub(crate) fn same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// An object in a document.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    document: &'a Document,
    entries: &'a [ObjectProp<'a>],
}

impl<'a> Table<'a> {
    /// A setting's value as `reader` understands it; null and blank count as absent.
    pub(crate) fn get<T: PartialEq>(
        self,
        name: &str,
        reader: impl Fn(Field<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let mut first: Option<(Field, T)> = None;
        for field in self.fields().filter(|field| same_name(field.name, name)) {
            let value = reader(field)?;
            match &first {
                Some((earlier, known)) if *known != value => return Err(field.contradicts(*earlier)),
                Some(_) => {}
                None => first = Some((field, value)),
            }
        }
        Ok(first.map(|(_, value)| value))
    }

    /// Every entry of an object whose keys are the user's own, such as model names.
    pub(crate) fn entries<T: PartialEq>(
        self,
        reader: impl Fn(Field<'a>) -> Result<T, Error>,
    ) -> Result<Vec<(String, T)>, Error> {
        let mut entries: Vec<(Field, T)> = Vec::new();
        for field in self.fields() {
            let value = reader(field)?;
            match entries.iter().find(|(earlier, _)| earlier.name == field.name) {
                Some((earlier, known)) if *known != value => return Err(field.contradicts(*earlier)),
                Some(_) => {}
                None => entries.push((field, value)),
            }
        }
        Ok(entries.into_iter().map(|(field, value)| (field.name.to_owned(), value)).collect())
    }

    fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let field = move |entry: &'a ObjectProp| Field {
            document: self.document,
            name: text::trim(entry.name.as_str()),
            value: &entry.value,
        };
        self.entries.iter().map(field).filter(Field::is_present)
    }
}

/// A named value in a document.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    document: &'a Document,
    name: &'a str,
    value: &'a Value<'a>,
}

impl<'a> Field<'a> {
    pub(crate) fn text(self) -> Result<String, Error> {
        let is_text = matches!(self.value, Value::StringLit(_) | Value::NumberLit(_));
        match self.scalar().filter(|_| is_text) {
            Some(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(self.invalid("must be saved as UTF-8")),
            Some(text) => Ok(text.to_owned()),
            None => Err(self.invalid("must be text in quotes")),
        }
    }

    /// Text in which case means nothing.
    pub(crate) fn word(self) -> Result<String, Error> {
        self.text().map(|word| text::fold(&word))
    }

    pub(crate) fn flag(self) -> Result<bool, Error> {
        match self.scalar().map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "on" | "1") => Ok(true),
            Some("false" | "no" | "off" | "0") => Ok(false),
            _ => Err(self.invalid("must be true or false")),
        }
    }

    pub(crate) fn number(self) -> Result<f64, Error> {
        let number = self.scalar().and_then(|text| text.parse::<f64>().ok());
        number
            .filter(|number| number.is_finite() && *number >= 0.0)
            .ok_or_else(|| self.invalid("must be a number such as 30 or 1.25, and not negative"))
    }

    pub(crate) fn count(self) -> Result<u64, Error> {
        let grouped = self.scalar().and_then(grouped_digits);
        // "128.000" is 128 to some people and 128,000 to others.
        let is_ambiguous = self.scalar().is_some_and(|text| text.ends_with(".000"));
        let whole = || self.number().ok().filter(|number| number.fract() == 0.0 && !is_ambiguous);
        grouped
            .or_else(|| whole().map(|number| number as u64))
            .ok_or_else(|| self.invalid("must be a whole number such as 5 or 128000, and not negative"))
    }

    pub(crate) fn table(self) -> Result<Table<'a>, Error> {
        match self.value {
            Value::Object(object) => Ok(Table { document: self.document, entries: &object.properties }),
            Value::Array(array) if array.elements.is_empty() => Ok(Table { document: self.document, entries: &[] }),
            _ => Err(self.invalid("must be an object, between { and }")),
        }
    }

    /// A list's items; a value that is no list is a list of one.
    pub(crate) fn list<T>(self, reader: impl Fn(Field<'a>) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let items = match self.value {
            Value::Array(array) => array.elements.as_slice(),
            Value::Object(object) if object.properties.is_empty() => &[],
            single => std::slice::from_ref(single),
        };
        items.iter().map(|value| Field { value, ..self }).filter(Field::is_present).map(reader).collect()
    }

    pub(crate) fn invalid(self, rule: &str) -> Error {
        self.document.invalid(self.value.start(), format!("`{}` {rule}", self.name))
    }

    fn contradicts(self, earlier: Field) -> Error {
        let line = self.document.line(earlier.value.start());
        self.invalid(&format!("is also set on line {line}, to another value; remove one of the two"))
    }

    fn is_present(&self) -> bool {
        !matches!(self.value, Value::NullKeyword(_)) && self.scalar() != Some("")
    }

    fn scalar(self) -> Option<&'a str> {
        match self.value {
            Value::StringLit(string) => Some(text::trim(&string.value)),
            Value::NumberLit(number) => Some(number.value),
            Value::BooleanLit(flag) => Some(if flag.value { "true" } else { "false" }),
            _ => None,
        }
    }
}

/// A whole number written in groups of three, such as `128,000`.
fn grouped_digits(text: &str) -> Option<u64> {
    let groups: Vec<&str> = text.split([',', '_', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    groups.iter().skip(1).all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}
