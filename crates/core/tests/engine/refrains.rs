//! A text that has become one phrase, and the texts that only look so.

use checkrein_core::{Prompting, RefrainWatch};

const TASK: &str = "Write up the 2026 stock report, as in ticket #4711.";

/// How many of the `times` repeats arrive before the text is cut, if it is.
fn cut_after(asked: &str, given: &str, opening: &str, unit: &str, times: usize) -> Option<usize> {
    let (mut text, mut watch) = (opening.to_owned(), RefrainWatch::default());
    let prompting = || Prompting { asked: asked.to_owned(), given: given.to_owned() };
    (1..=times).find(|_| {
        text.push_str(unit);
        watch.look(&text, prompting).is_some()
    })
}

#[test]
fn a_phrase_over_and_over_is_cut_within_a_few_kilobytes() {
    let paragraph = "So the total is off by one, and x = 3 (not 4).\n\nLet me go through the bins again, to be sure. "
        .repeat(3)
        + "Hm.\n";
    let phrases = [
        "and the stock of the stock ",
        "the ",
        "Wait.\n\n",
        "- Check the bins again\n",
        "我需要再检查一下。",
        "и снова ",
        "!",
        " \n",
        &paragraph,
    ];
    for phrase in phrases {
        let times = cut_after(TASK, TASK, "```sh\nls\n```\nHere is the report. ", phrase, 100_000);
        assert!(times.is_some_and(|times| times * phrase.len() < 8_000), "{phrase:?}: {times:?}");
    }
}

#[test]
fn rows_records_and_code_are_spared_even_where_they_do_not_differ() {
    for unit in [
        "| The item is in the main warehouse. | none |\n",
        "{\"note\": \"Nothing to report for this day.\"}, ",
        "unknown,none,not given at all\n",
        "0, ",
        "null, ",
        "0.0 0.0 0.0 0.0\n",
        "AAAA",
        "ACGT",
        "positive\n",
        "- name: spare\n  state: not in use today\n",
        "<li>An item of the list.</li>\n",
        "await page.click(the next button);\n",
        "print(\"hello to the whole world\")\n",
        "........\n",
    ] {
        assert_eq!(cut_after(TASK, TASK, "Here it is:\n", unit, 3_000), None, "{unit:?}");
    }
    assert_eq!(cut_after(TASK, TASK, "```\n", "The worker is still alive.\n", 3_000), None);
}

#[test]
fn a_chorus_between_verses_and_a_numbered_list_are_no_refrain() {
    let (mut text, mut watch) = (String::new(), RefrainWatch::default());
    for number in 0..2_000 {
        text += &format!("{number}. {}", "Row, row, row your boat gently down the stream.\n".repeat(number % 20));
        assert_eq!(watch.look(&text, Prompting::default), None);
    }
}

#[test]
fn repeats_that_the_request_calls_for_are_spared() {
    let line = "I will not talk in class.\n";
    for (asked, given) in [
        ("Fill a page with: i will not talk in class", String::new()),
        ("Write a line of your own 1,000 times.", String::new()),
        ("Write a line a thousand times.", String::new()),
        ("同じ文を1000回書いて", String::new()),
        ("Print the file.", line.replace('\n', " ").repeat(1_000)),
        ("Translate the file.", "Je ne parlerai pas en classe.\n".repeat(1_000)),
    ] {
        assert_eq!(cut_after(asked, &given, "Here it is, in class.\n", line, 1_000), None, "{asked}");
    }
    assert_eq!(cut_after("Say \"ho\" until I stop you.", "", "", "ho ", 5_000), None);
    assert!(cut_after("Write a line of your own 500 times.", "", "", line, 5_000).is_some_and(|times| times > 500));
}
