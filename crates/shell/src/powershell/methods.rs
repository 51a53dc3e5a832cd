//! The methods of .NET that read and write files, as in `[IO.File]::ReadAllText(".env")`.

use super::{Items, binding};
use crate::args::among;
use crate::context::Context;
use crate::shell::Shell;

/// These work on texts and numbers alone.
const PURE: &str = "replace split substring tolower toupper trimstart trimend contains startswith endswith indexof \
                    padleft padright round join format isnullorempty isnullorwhitespace match matches escape exists";

impl Shell {
    /// The value of a member of `object`, whose `name` is in lower case. A method is `given` its arguments.
    pub(super) fn member(&mut self, object: &Items, name: &str, given: Option<&[String]>) -> Items {
        let Some(given) = given else { return Items::unknown() };
        let (class, method) = name.rsplit_once("]::").or_else(|| name.rsplit_once('.')).unwrap_or_default();
        let given = if name == ".delete" { &object.texts } else { given };
        let paths = |count| binding::paths(given.get(..count).unwrap_or_default(), false);
        let (command, count): (&[&str], _) = match (class.rsplit(['.', '[']).next().unwrap_or_default(), method) {
            ("path", "combine") => return Items::of(vec![given.join("/")]),
            ("path", "getfullpath") => return Items::of(given.to_vec()),
            ("path", "gettemppath") => return Items::of(vec!["/tmp/".to_owned()]),
            ("file", _) if method.starts_with("read") || among(method, "openread opentext") => (&["cat"], 1),
            ("streamreader", "new") => (&["cat"], 1),
            ("file", _) if method.starts_with("append") => (&["tee", "-a"], 1),
            ("file", _) if method.starts_with("write") || among(method, "create createtext openwrite") => (&["tee"], 1),
            ("streamwriter", "new") => (&["tee"], 1),
            ("", "delete") => (&["rm", "-r"], given.len()),
            ("", "save") => (&["tee"], 1),
            ("file", "delete") => (&["rm"], 1),
            ("directory", "delete") => (&["rm", "-r"], 1),
            ("directory", "createdirectory") => (&["mkdir", "-p"], 1),
            ("file", "copy") => (&["cp"], 2),
            ("file" | "directory", "move") => (&["mv"], 2),
            _ => {
                self.reading.opaque |= !among(method, PURE);
                return Items::unknown();
            }
        };
        let words: Vec<_> = command.iter().map(|&word| word.to_owned()).chain(paths(count)).collect();
        let text = given.get(1).and_then(|text| Items::of(vec![text.clone()]).text());
        Items::printed(self.run(&words, Context { stdin: text.as_deref(), ..Context::ASIDE }))
    }
}
