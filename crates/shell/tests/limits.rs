//! Broken, huge and random lines.

use checkrein_shell::{MAX_BYTES, MAX_NESTING, MAX_WORDS, Reading, patched_files};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(line: &str) -> Reading {
    checkrein_shell::read(line, "/p".as_ref())
}

fn nest((opener, closer): (&str, &str), depth: usize) -> String {
    format!("{}rm a{}", opener.repeat(depth), closer.repeat(depth))
}

const NESTS: [(&str, &str); 9] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $(", ")"),
    ("cat <(", ")"),
    ("if x; then ", "; fi"),
    ("while x; do ", "; done"),
    ("sudo ", ""),
    ("eval ", ""),
    ("find -exec ", ""),
];

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    for pair in NESTS {
        assert_eq!(read(&nest(pair, MAX_NESTING / 2 - 1)).writes.len(), 1, "{pair:?}");
        assert!(read(&nest(pair, 5000)).unreadable.is_some(), "{pair:?}");
    }
    assert_eq!(read(&nest(("( ", " )"), MAX_NESTING - 1)).unreadable, None);
    assert_eq!(read(&nest(("( ", " )"), MAX_NESTING + 1)).unreadable.unwrap(), "it nests more than 32 levels deep");
}

#[test]
fn lines_that_would_make_a_parser_backtrack_are_refused() {
    for opener in ["(", "( ", "<(", "${a:-", "\"$(", "$((", "case a in a) ", "[[ ( ", "f() { ", "(($( "] {
        for depth in [MAX_NESTING / 4, MAX_NESTING - 1, 5000] {
            assert!(read(&opener.repeat(depth)).unreadable.is_some(), "{opener} {depth}");
        }
    }
    for word in ["a[", "a[(", "{a", "!"] {
        assert_eq!(read(&format!("touch {}", word.replace('(', "\\(").repeat(20_000))).writes.len(), 1, "{word}");
    }
}

#[test]
fn lines_that_grow_without_bound_are_refused() {
    let loops = nest(("for i in {1..99}; do ", "; done"), 6);
    for line in [format!("a=x; {}", "a=$a$a; ".repeat(60)), format!("echo {}", "{a,b}".repeat(60)), loops] {
        assert_eq!(read(&line).unreadable.unwrap(), "it expands to more than 8 MiB");
    }
    assert_eq!(read(&"a ".repeat(MAX_WORDS + 2)).unreadable.unwrap(), "it has more than 20000 words");
    assert_eq!(read(&"a".repeat(MAX_BYTES + 1)).unreadable.unwrap(), "it is longer than 1 MiB");
}

#[test]
fn a_long_heredoc_is_only_text() {
    let reading = read(&format!("cat > a <<'E'\n{}E", "$( ( { '\n".repeat(100_000)));
    assert_eq!((reading.unreadable, reading.writes.len()), (None, 1));
}

#[test]
fn a_broken_line_still_gives_what_can_be_made_out() {
    for (line, why) in [("rm a\necho 'b", "a closing ' is missing"), ("if x; then rm a", "it is not valid Bash")] {
        let reading = read(line);
        assert_eq!(reading.unreadable.as_deref(), Some(why));
        assert_eq!(reading.writes[0].path, "/p/a");
    }
}

fn fragments() -> impl Strategy<Value = String> {
    let fragments = "' \" ` \\ $ $( ${ $(( ( ) (( )) { } [ ] [[ ]] < > << <<- <<< <( & | ; ;; \n # = , .. * ~ - -- / é \
                     \u{FDD0} \u{100001} a a= 1 99999999999 if then fi for in do done case esac f() f rm cp cd sed awk -i \
                     -c -e bash python open( xargs find -exec git tar eval printf %s curl sleep";
    let fragment = (prop::sample::select(fragments.split(' ').collect::<Vec<_>>()), any::<bool>());
    prop::collection::vec(fragment, 0..12)
        .prop_map(|parts| parts.iter().flat_map(|&(part, gap)| [part, if gap { " " } else { "" }]).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_line_gives_normal_paths(line in fragments()) {
        let reading = read(&line);
        for target in reading.reads.iter().chain(&reading.writes) {
            prop_assert!(target.path.starts_with(['/', '~']) && !target.path.contains("/./"), "{target:?}");
        }
        prop_assert!(patched_files(&line).is_empty());
    }

    #[test]
    fn quoted_text_is_never_a_command(text in fragments()) {
        let reading = read(&format!("echo '{}'; cat <<'END'\n{text}\nEND", text.replace('\'', r"'\''")));
        prop_assert_eq!((reading.runs.len(), reading.writes.len(), reading.opaque), (2, 0, false));
    }
}
