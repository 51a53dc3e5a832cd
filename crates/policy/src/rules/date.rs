//! Reads a day, however it is spelled, unless it could mean two.

use jiff::civil::Date;

use crate::Invalid;
use crate::error::quoted;

const FORMS: [&str; 8] =
    ["%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y %b %d", "%d %m %Y", "%m %d %Y"];

/// The day as `2027-04-01`.
pub(super) fn read(text: &str) -> Result<String, Invalid> {
    fn without_ordinal(word: &str) -> &str {
        let number = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        number.filter(|number| number.parse::<u8>().is_ok()).unwrap_or(word)
    }
    let words: Vec<_> =
        text.split([' ', '-', '/', '.', ',']).filter(|word| !word.is_empty()).map(without_ordinal).collect();
    let words = words.join(" ");
    let spelled = FORMS.iter().filter_map(|form| Date::strptime(form, &words).ok());
    let stamped = text.split(['T', ' ']).next().and_then(|day| day.parse().ok()).filter(|_| text.contains(':'));
    let mut days = spelled.chain(stamped).chain(text.parse().ok()).filter(|day: &Date| day.year() >= 1000);
    let cure = "write it as year-month-day: `2027-04-01`";
    let day =
        days.next().ok_or_else(|| Invalid::new(format!("expires at {}, which is not a date", quoted(text)), cure))?;
    match days.find(|other| *other != day) {
        Some(other) => Err(Invalid::new(format!("expires at {}, which may be {day} or {other}", quoted(text)), cure)),
        None => Ok(day.to_string()),
    }
}
