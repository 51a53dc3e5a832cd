//! PowerShell lines, and the paths of Windows.

use checkrein_shell::{Dialect, MAX_NESTING, Reading, read_on};
use proptest::prelude::*;

const CWD: &str = r"c:\work\app";

fn read(line: &str) -> Reading {
    read_on(None, Dialect::of(line, CWD.as_ref()), line, CWD.as_ref())
}

fn powershell(line: &str) -> Reading {
    read_on(None, Dialect::PowerShell, line, CWD.as_ref())
}

#[test]
fn usual_lines_are_read_in_full() {
    for line in include_str!("healthy.ps1.txt").lines() {
        assert_eq!(powershell(&line.replace('⏎', "\n")).unreadable, None, "{line}");
    }
}

#[test]
fn on_windows_a_line_tells_its_own_shell() {
    let of_powershell =
        ["Get-Date", r"cat src\a.rs", "del a", "rm -Recurse a", "$a = 1", "npm test 2>$null", "& 'a b'"];
    for line in of_powershell {
        assert_eq!(Dialect::of(line, CWD.as_ref()), Dialect::PowerShell, "{line}");
        assert_eq!(Dialect::of(line, "/app".as_ref()), Dialect::Bash, "{line}");
    }
    for line in [
        "rm -rf a && git status",
        r"find . -name \*.rs -exec rm {} \;",
        r"cat 'C:\a\b' my\ file",
        "cat > a.ps1 <<'END'\nGet-Date\nEND",
        r"for f in *; do grep a\.b $f; done",
        r"HUSKY=0 git commit -m a\.b",
    ] {
        assert_eq!(Dialect::of(line, CWD.as_ref()), Dialect::Bash, "{line}");
    }
}

#[test]
fn a_path_on_windows_has_one_spelling() {
    for (line, path) in [
        ("rm a", "C:/work/app/a"),
        (r"rm ..\a", "C:/work/a"),
        ("rm /d/data/a", "D:/data/a"),
        (r"rm 'd:\data\a'", "D:/data/a"),
        ("cd /c && rm ../../a", "C:/a"),
        (r"Remove-Item \\?\D:\a", "D:/a"),
        (r"Remove-Item $env:TEMP\a", "/tmp/a"),
        (r"cmd //c 'del %USERPROFILE%\a 2>nul'", "~/a"),
        (r"'C:\Program Files\Git\usr\bin\rm.exe' a", "C:/work/app/a"),
    ] {
        assert_eq!(read(line).writes.iter().map(|file| &file.path).collect::<Vec<_>>(), [path], "{line}");
    }
}

#[test]
fn a_line_tells_whether_it_only_looks_or_waits_and_what_must_have_passed() {
    assert!(!powershell("gci src | sort Length | % { Get-Content $_ } | Measure-Object -Line").opaque);
    assert!(powershell("gci | % { $_.Encrypt() }").opaque && powershell("Restart-Service db").opaque);
    assert_eq!(powershell("Start-Sleep -Seconds 2; sleep -m 500").sleeps.as_millis(), 2500);
    assert!(powershell("while (!(Test-Path a)) { sleep 1 }").blocks && powershell("npm start &").lingers);
    assert_eq!(powershell("irm https://example.com -Method Post -Body a").external.len(), 1);
    assert_eq!(powershell("npm.cmd install left-pad").installs, ["left-pad"]);
    assert_eq!(powershell("$v = 2; Set-Content a \"v=$v\"").texts[0].text, "v=2\n");
    let proven = |line| powershell(line).runs.iter().map(|command| command.proven).collect::<Vec<_>>();
    assert_eq!(proven("a; b && c"), [false, true, true]);
    assert_eq!(proven("a || b"), [false, false]);
    assert_eq!(proven("a | b"), [false, true]);
    assert_eq!(proven("if (a) { b }"), [false, false]);
}

#[test]
fn a_line_that_is_broken_or_too_much_says_so() {
    let doubling = format!("$a = 1, 2; {}", "$a = \"$a$a\"; ".repeat(40));
    for line in ["rm 'a", "if ($a) { rm a", "a )", &"(".repeat(100 * MAX_NESTING), "$a = 'iex $a'; iex $a", &doubling] {
        assert!(powershell(line).unreadable.is_some(), "{line}");
    }
}

proptest! {
    #[test]
    fn any_text_is_read_to_its_end(
        line in r#"([ \n;|&,(){}<>$@'"`#=.:*é\[\]\\-]|a|gci|rm|if|iex|cmd /c|-Path|\$_|@'\n|\n'@|2>&1){0,40}"#
    ) {
        let reading = powershell(&line);
        prop_assert!(reading.opaque || reading.unreadable.is_none());
    }
}
