//! Each reader of outside text, on realistic samples that are cut and spliced at random.

use std::path::Path;
use std::sync::LazyLock;

use checkrein_core::{Event, Excerpt, Happening, MAIN, Moment, Outcome, Policy, RunState, Start, Verdict};
use checkrein_policy::{amount, rules};
use checkrein_session::Request;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::splice::{config, splice};

const RULES: &str = r#"# Rules
<!-- ours -->
## keep
- category: forbidden
- expires_at: 13 April 2027
- check: writes("secrets/**", '*.{pem,key}', “!a[0-9].pem”)
- matches:
  - `rm secrets/a`
- spares:
  ```sh
  cat a
  ```

Leave *them* be.

## private
1. **Category:** Forbidden
2. check: reads([".env"])

## history
- category: forbidden
- check: runs("git push --force")

## logs
- category: forbidden
- check: adds_text("console.log(",
    in = "src/**")

## dependencies
- category: approval
- check: adds_dependency(except = "@types/*")

## state
- category: definition_of_done
- check: fresh("state.json", "1h 30m")
"#;

const SETTINGS: &str = "[budget]\nsteps = 40\ntime = \"1h 30m\"\ncost = \"$5.50\"\n[agents.a]\nfinish_with = [\"b\"]\n";

const AMOUNTS: &[&str] =
    &["1,500", "2.5M", "10_000k", "1h 30m", "90 seconds", "$0.50", "18446744073709551615", "1e9 USD"];

const LINES: &[&str] = &[
    r#"cd "${d:-src}" && for f in *.{a,b} {1..3}; do mv "$f" "${f%.*}.c" 2>&1 || exit 1; done | tee -a ~/log"#,
    "f() { local a=($@); case ${a[0]} in x|y) rm -rf $(dirname `pwd`)/b;; esac; }; [[ -n $'a\\n' ]] && f x <(ls) $((1+2))",
    "cat <<-EOF > src/a.sh\n\techo \"$(date)\"\n\tEOF\nsudo -u me env A=1 bash -ec 'sh src/a.sh; git push -uf'",
    r"find . \( -name '*.js' -o -path './b/*' \) -prune -o -exec sed -i.bak -e 's/a\/b/&c/g;/^x/a y' -e '3i z' {} +",
    r#"printf '%s\n' a b | xargs -I{} cp -t secrets {}; awk '{print > "c"}' .env; tar czf a.tgz -C src .; sleep 1.5m"#,
    "python3 - <<'E'\nimport os\np = Path('a') / f\"{b}.txt\"\nwith open(os.path.join('c', p), mode='w') as f: # '\n  \
     subprocess.run(['git', \"\"\"push\"\"\"])\nE",
    r#"node -e 'const p = `a/${b}`; /* c */ fs.writeFileSync(p, "d\"")'; ruby -e 'File.write("a", 1)'"#,
    "npm i -D @types/a@2; pip install 'b[c]>=3'; sed -i '/^serde/a d = \"1\"' Cargo.toml; curl -sXPOST -d@.env -o a http://b/c",
    "git apply -p1 <<'E'\ndiff --git a/a b/b\nrename from a\n--- a/a\n+++ b/b\n@@ -1 +1 @@\n-c\n+d\nE",
];

const PATCHES: &[&str] = &[
    "*** Begin Patch\n*** Update File: src/a.js\n*** Move to: b\n@@ c\n d\n-e\n+console.log(1)\n*** Add File: go.mod\n+require a v1\n",
    "diff --git a/a \"b/a b\"\n--- a/Cargo.toml\t2027\n+++ b/Cargo.toml\n@@ -1,2 +1,3 @@\n [dependencies]\n-a = \"1\"\n+b = \"2\"\n",
];

const MANIFESTS: &[(&str, &[&str])] = &[
    ("package.json", &[r#"{"name": "a", /* b */ "devDependencies": {"@c/d": "^1", "e": ["\u00e9"]},}"#]),
    ("Cargo.toml", &["[target.'cfg(a)'.dependencies]\nb = { path = \"c\" }\nd.version = '1'\n[[bin]]\n"]),
    ("pyproject.toml", &["[project]\ndependencies = [\"a[b]>=3; c\", 'd @ git+https://e']\n"]),
    ("requirements.txt", &["-r a\n-e git+https://b#egg=c\nd==1 # e\n"]),
    ("go.mod", &["module a\nrequire (\n\tb/c v1 // indirect\n\td v2\n)\nrequire e v3\n"]),
    ("Gemfile", &["gem 'a', \"~> 1\"\ns.add_dependency(\"b\")\n"]),
    ("pom.xml", &["<dependency><artifactId>a</artifactId></dependency><PackageReference Include=\"b\"/>"]),
    ("build.gradle", &["implementation(\"a:b:1\")\napi project(':c')\n"]),
];

const RESULTS: &[&str] = &[
    "2027-03-09T09:14:25,120Z [09:14] worker[77]: pid 4 took 1m3.2s, 35s behind, at 0x7f3a2c1d in /tmp/tmpk2x9w1ab",
    r#"{"ts": 1773047660.31, "requestId": "550e8400-e29b-41d4-a716-446655440000", "n": 1773047660312, "error": null}"#,
    "curl -u a:b -H 'Authorization: c' https://d:e@f/?key=g --password \"h\"; mysql -pi; export J_KEY=k\\\"",
    "-----BEGIN RSA PRIVATE KEY-----\nZq9xZq9xZq9xZq9xZq9xZq9xZq9xZq9xZq9x\n-----END RSA PRIVATE KEY-----",
];

/// What readers trip on.
const STRAYS: &[&str] = &[
    "é",
    "日",
    "𝄞",
    "\u{feff}",
    "\u{a0}",
    "\u{FDD0}",
    "\u{100001}",
    "İ",
    "\0",
    "\r",
    "\n",
    " ",
    "\\",
    "'",
    "\"",
    "`",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "*",
    "-",
    ".",
    "/",
    ":",
    "=",
    "$",
    "#",
    "0",
    "99999999999999999999",
];

/// One of `samples`, with a few stretches dropped, repeated, or replaced by a stray or a piece of another.
fn mutated(samples: &'static [&str]) -> impl Strategy<Value = String> {
    let piece = (select(samples), any::<Index>(), 0..20usize, 1..4usize).prop_map(|(sample, at, length, times)| {
        sample.chars().skip(at.index(sample.len())).take(length).collect::<String>().repeat(times)
    });
    let filling = prop_oneof![Just(String::new()), select(STRAYS).prop_map(str::to_owned), piece];
    let splices = prop::collection::vec((any::<Index>(), prop_oneof![0..2usize, 0..30usize], filling), 1..6);
    (select(samples), splices).prop_map(|(sample, splices)| splice(sample, &splices))
}

/// The verdict on a call in an empty project, and on its `result`.
fn judged(tool: &str, args: &Value, result: Result<&str, &str>) -> Verdict {
    static POLICY: LazyLock<Policy> =
        LazyLock::new(|| Policy { rules: rules::parse(RULES, "a.md").strict().unwrap(), ..Policy::default() });
    let root = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/no project"));
    let call = Request::new(tool, args).describe(&POLICY, root, root);
    let outcome = Outcome::new(call.key(), result);
    let mut run = RunState::new(Start::default());
    let mut tell = |what| run.decide(&POLICY, &Event { at: Moment(0), agent: MAIN.to_owned(), what });
    tell(Happening::Call(call)).tighten(tell(Happening::Outcome(outcome)))
}

#[test]
fn edits_that_would_grow_a_file_without_bound_are_still_judged() {
    let line = format!("sed -i '{}s/b/console.log(1)/' src/a.js", "s/a/aaaaaaaaaaaaaaaa/g;".repeat(40));
    assert!(matches!(judged("bash", &json!({"command": line}), Ok("")), Verdict::Refuse(_)));
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn nothing_that_follows_a_banned_command_hides_it(line in mutated(LINES)) {
        let verdict = judged("bash", &json!({"command": format!("git push -f\n{line}")}), Ok(""));
        prop_assert!(matches!(verdict, Verdict::Refuse(_)), "{verdict:?}");
    }

    #[test]
    fn no_patch_ends_a_run(patch in mutated(PATCHES)) {
        let verdict = judged("apply_patch", &json!({"patch": patch}), Ok(""));
        prop_assert!(!matches!(verdict, Verdict::Stop(_)), "{verdict:?}");
    }

    #[test]
    fn a_manifest_is_at_most_asked_about(
        (path, text) in select(MANIFESTS).prop_flat_map(|(path, samples)| (Just(path), mutated(samples)))
    ) {
        let verdict = judged("write", &json!({"path": path, "content": text}), Ok(""));
        prop_assert!(matches!(verdict, Verdict::Proceed | Verdict::Ask(_)), "{verdict:?}");
    }

    #[test]
    fn a_first_result_is_news_and_keeps_no_key(text in mutated(RESULTS), times in 1..40usize, failed: bool) {
        let text = format!("{0} ghp_{1} {0}", text.repeat(times), "Wv7".repeat(12));
        prop_assert!(!Excerpt::from(text.as_str()).contains("Wv7"));
        let result = if failed { Err(text.as_str()) } else { Ok(text.as_str()) };
        prop_assert_eq!(judged("search", &json!({"query": text}), result), Verdict::Proceed);
    }

    #[test]
    fn a_mistake_in_the_rules_has_a_place(text in mutated(&[RULES])) {
        for error in rules::parse(&text, "a.md").errors {
            prop_assert!(error.place.is_some() && error.render().contains("a.md"), "{error}");
        }
    }

    #[test]
    fn a_mistake_in_the_settings_names_the_file(text in mutated(&[SETTINGS])) {
        if let Err(error) = checkrein_policy::parse(&text, "a.toml".as_ref()) {
            prop_assert!(error.render().contains("a.toml"), "{error}");
        }
    }

    #[test]
    fn an_amount_is_more_than_nothing_or_has_a_cure(text in mutated(AMOUNTS)) {
        let (time, cost) = (amount::duration(&text).map(|it| !it.is_zero()), amount::money(&text).map(|it| it.0 > 0));
        for read in [amount::count(&text).map(|it| it > 0), time, cost] {
            prop_assert!(read.unwrap_or_else(|invalid| !invalid.cure.is_empty()));
        }
    }
}
