//! A real child, as the system tells of it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use checkrein_process::{Id, Life, own_parent, place};

const MARK: &str = "CHECKREIN_TEST_CHILD";
const NAME: &str = "a_child_is_known_while_it_lives";

#[test]
fn a_child_is_known_while_it_lives() {
    if env::var_os(MARK).is_some() {
        println!("\nparent {}", own_parent().unwrap());
        io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let (program, stderr) = (env::current_exe().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let words = [NAME, "--nocapture", "--skip", "two words"];
    let mut command = Command::new(&program);
    command.args(words).env(MARK, "a b").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen().unwrap());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.find(|line| line.starts_with("parent")), Some(format!("parent {}", std::process::id())));

    let id = Id(child.id());
    let launched = id.launched().unwrap();
    assert_eq!((launched.parent, &launched.words[1..]), (std::process::id(), &words.map(String::from)[..]));
    assert_eq!(id.program().unwrap().canonicalize().unwrap(), program.canonicalize().unwrap());
    assert!(id.inherited(&format!("{MARK}=a b")) && !id.inherited(&format!("{MARK}=a")));
    assert!(!id.is_on_terminal() && place().is_some());
    assert!(matches!((Id(std::process::id()).life(), id.life()), (Life::Since(own), Life::Since(its)) if own <= its));
    if cfg!(unix) {
        id.stderr().unwrap().write_all(b"last words").unwrap();
        assert_eq!(fs::read_to_string(&stderr).unwrap(), "last words");
    }

    assert!(child.wait().unwrap().success());
    drop(child);
    assert_eq!(id.life(), Life::Ended);
}
