//! Redaction, on lists of forms. In them `\n` and `\t` stand for a line break and a tab.

#![expect(clippy::string_slice, reason = "tests")]

use checkrein_core::redacted;
use proptest::prelude::*;

/// The blanks in a form, and what fills each.
const FILLINGS: [(&str, &[&str]); 6] = [
    ("<plain>", &["zqxvwk", "Zq9xWord7", "zq!x#Wv9"]),
    ("<word>", &["Zq9xWord7", "zqxvwk22", "Plum7zqxvwkj"]),
    ("<key>", &["9f2c41d07be35a68c0de4471ab92f5e3"]),
    ("<card>", &["4111111111111111", "5555 5555 5555 4444", "3782-822463-10005", "4242.4242.4242.4242"]),
    ("<phrase>", &["Tq7-mango-91"]),
    ("<pin>", &["482913"]),
];

fn cases(list: &str) -> impl Iterator<Item = String> {
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| line.replace("\\n", "\n").replace("\\t", "\t"))
}

#[test]
fn every_labelled_form_loses_its_secret_and_keeps_its_neighbours() {
    let mut leaks = Vec::new();
    for form in cases(include_str!("forms.txt")) {
        let (blank, secrets) = FILLINGS.iter().find(|(blank, _)| form.contains(blank)).expect(&form);
        for secret in *secrets {
            let clean = redacted(&format!("above\n{}\nbelow", form.replace(blank, secret)));
            let is_gone = !clean.contains(&secret[..4]) && !clean.contains(&secret[secret.len() - 4..]);
            if !(is_gone && clean.starts_with("above\n") && clean.ends_with("\nbelow") && redacted(&clean) == clean) {
                leaks.push(clean);
            }
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn talk_of_secrets_is_kept() {
    let texts = cases(include_str!("talk.txt"));
    let changed: Vec<_> = texts.filter_map(|text| Some(redacted(&text)).filter(|clean| *clean != text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn keys_are_known_by_their_shape() {
    let long = "Zq9x".repeat(9);
    for text in [
        format!("it is sk-ant-api03-{long}."),
        format!("ghp_{long}"),
        "id AKIAZQ9XZQ9XZQ9XZQ9X".to_owned(),
        format!("eyJhbGciOiJIUzI1NiJ9.{long}.Zq9x"),
        format!("aws: wJalrXUtnFEMIK7MDENGbPxRfiCY{long}"),
        "-----BEGIN RSA PRIVATE KEY-----\nZq9x\nZq9x\n-----END RSA PRIVATE KEY-----".to_owned(),
        "-----BEGIN PRIVATE KEY-----\nZq9x".to_owned(),
        "Zq9x\n-----END PRIVATE KEY-----".to_owned(),
    ] {
        let clean = redacted(&text);
        assert!(!clean.to_lowercase().contains("zq9x") && clean.contains("[secret"), "{text} became {clean}");
    }
}

#[test]
fn only_the_value_goes() {
    for (text, clean) in [
        ("https://example.com/?token=abc&page=2", "https://example.com/?token=[secret]&page=2"),
        ("CVV: 737 exp 12/29, SSN 078-05-1120", "CVV: [secret] exp 12/29, SSN [secret]"),
        ("Your verification code is 482913. Exit code 1001", "Your verification code is [secret]. Exit code 1001"),
        ("One-time code: 771204, status_code: 4040", "One-time code: [secret], status_code: 4040"),
        ("The OTP for order 88213 is 4821", "The OTP for order 88213 is [secret]"),
        (r#"{"mfaCode": "102938", "zip_code": "94110"}"#, r#"{"mfaCode": "[secret]", "zip_code": "94110"}"#),
        ("check(security_answer='Fluffy', answer='Paris')", "check(security_answer='[secret]', answer='Paris')"),
        ("Server=db;Pwd=abc;Database=app", "Server=db;Pwd=[secret];Database=app"),
        ("PASSWORD=\"abc$(rm -rf data)\" deploy", "PASSWORD=\"[secret]$(rm -rf data)\" deploy"),
        ("echo Authorization: Basic abc; rm -rf data", "echo Authorization: [secret]; rm -rf data"),
    ] {
        assert_eq!(redacted(text), clean);
    }
}

#[test]
fn ids_that_may_be_keys_stay_apart() {
    assert_ne!(redacted("delete?record_key=recA1b2C3d4"), redacted("delete?record_key=recA1b2C3d5"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn text_around_a_secret_is_kept(noise in r#"([é日“ :="'<>{(,|@\\-]|password|value|key| is |a1b2c3|://){0,40}"#) {
        let clean = redacted(&format!("«\n{noise}\n\n\"\"\"\n\nghp_{}\n{noise}\n\n\"\"\"»", "Zq9".repeat(12)));
        prop_assert!(clean.starts_with('«') && !clean.contains("Zq9"));
    }
}
