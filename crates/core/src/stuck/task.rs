//! Reads how often, or for how long, the person asked for something. What is read here can only spare a run.

use std::time::Duration;

use super::words::words;

/// The most that a number in a short task excuses, when it is not known what it counts.
const MOST_LOOSE: u64 = 100;
const SHORT_TASK: usize = 600;
/// What a task excuses that says to go on until something happens, or whose count cannot be read.
const OPEN_ENDED: u64 = 40;

// Each list has its words between spaces. One that ends in `-` stands for all that begin so.
const TIMES: &str = "times x runs rounds repetitions iterations samples trials tries attempts requests mal fois veces \
                     vezes volte keer gånger gange razy krát kez kere lần kali раз раза рази разів 次 遍 回 번 회 बार مرة مرات";
const ADVERBS: [(u64, &str); 2] = [(2, "twice zweimal tweemaal дважды"), (3, "thrice dreimal трижды")];
/// Rare ones are rounded up.
const NUMBERS: &[(u64, &str)] = &[
    (2, "two deux dos duas due twee два две 两 二 두"),
    (3, "three drei trois tres três tre drie три 三 세"),
    (4, "four vier- quatre cuatro quatro quattro четыре 四"),
    (5, "five fünf- cinq cinco cinque vijf пять 五"),
    (6, "six sechs- seis sei zes шесть 六"),
    (9, "seven eight nine sieben- acht achtmal neun- sept huit neuf siete ocho nueve семь восемь девять 七 八 九"),
    (10, "ten zehn- dix diez dez dieci tien десять 十"),
    (19, "eleven twelve dozen thirteen fourteen fifteen sixteen seventeen eighteen nineteen zwölf- douze quinze doce"),
    (20, "twenty zwanzig- vingt veinte vinte venti двадцать"),
    (50, "thirty forty fifty dreißig- trente treinta trinta тридцать"),
    (100, "sixty hundred hundert- cent cien cem сто 百"),
];
const UNITS: [(u64, &str); 4] = [
    (1, "s sec secs second- sekund- segund- секунд- 秒 초"),
    (60, "min mins minut- мин- 分 분"),
    (3600, "h hr hrs hour- stunde- heure- hora- ore ora uur час- 時 小 시간-"),
    (12 * 3600, "overnight night nacht nuit noche noite ноч-"),
];
const UNTIL: &str = "until till keep repeatedly poll- watch- monitor- wait bis warte- jusqu attend- hasta espera- até \
                     aguard- finché пока жди дожд- 直 等 待";
const SURVEY: &str = "each every try retry check confirm- verif- vérif- ensure prove probe fuzz- audit flaky whether \
                      jede- prüf- teste chaque cada ogni кажд- провер- 每 各 確 验";
/// These make a count one that must not happen, or one that already has.
const NOT_ASKED: &str = "not t never no avoid without was were been got nicht nie wurde pas jamais não nunca non не 不";

/// What a task leaves room for.
#[derive(Default)]
pub(super) struct Leeway {
    /// How many times it asks for something.
    pub times: u64,
    /// How many times it may mean something to be done.
    pub perhaps: u64,
    /// The longest time that it names.
    pub time: Duration,
    /// It has things tried or checked, so that failures may be what it is after.
    pub is_survey: bool,
}

impl Leeway {
    pub fn of(task: &str) -> Self {
        let (mut leeway, task) = (Self::default(), task.to_lowercase());
        // The number that the words so far end in, and how many words ago.
        let (mut number, mut distance) = (0, usize::MAX);
        for word in words(&task).flat_map(apart) {
            distance = distance.saturating_add(1);
            if let Some(seconds) = meaning(&UNITS, word).filter(|_| distance <= 2 || word.chars().count() > 3) {
                let count = if distance <= 2 { number } else { 1 };
                leeway.time = leeway.time.max(Duration::from_secs(seconds * count));
            } else if distance == 1 && number <= MOST_LOOSE && task.len() <= SHORT_TASK {
                leeway.perhaps = leeway.perhaps.max(number);
            }
            if let Some(value) = word.parse().ok().filter(|value| *value < 10_000).or(meaning(NUMBERS, word)) {
                let is_compound = distance == 1 && !word.starts_with(|digit: char| digit.is_ascii_digit());
                number = if is_compound { (number * value).max(number + value).min(10_000) } else { value };
                distance = 0;
            }
            let is_count = distance <= 2 && is_in(TIMES, word) || distance == 0 && word.ends_with("mal");
            let count = if is_count { Some(number) } else { meaning(&ADVERBS, word) };
            leeway.times = leeway.times.max(count.unwrap_or(0));
            if task.len() <= SHORT_TASK {
                let is_open = is_in(UNTIL, word) || !is_count && word != "x" && is_in(TIMES, word);
                leeway.perhaps = leeway.perhaps.max(if is_open { OPEN_ENDED } else { 0 });
                leeway.is_survey |= is_in(SURVEY, word);
            }
        }
        leeway
    }
}

/// How many times a task asks for the call with this label. A count is for the call only if its own clause names the
/// call, or none does.
pub(super) fn times_asked(task: &str, label: &str) -> u64 {
    let (task, label) = (task.to_lowercase(), label.to_lowercase());
    let clauses = task.split([',', ';', '\n', '。', '，']).flat_map(|part| part.split(". "));
    let clauses: Vec<_> = clauses.flat_map(|part| part.split(" and ")).flat_map(|part| part.split(" then ")).collect();
    let names_call = |clause: &str| words(clause).filter_map(|word| word.get(..4)).any(|stem| label.contains(stem));
    let is_named = clauses.iter().any(|clause| names_call(clause));
    let asks = |clause: &&&str| (!is_named || names_call(clause)) && !words(clause).any(|word| is_in(NOT_ASKED, word));
    clauses.iter().filter(asks).map(|clause| Leeway::of(clause).times).max().unwrap_or(0)
}

/// `20x` as `20` and `x`.
fn apart(word: &str) -> impl Iterator<Item = &str> {
    let rest = word.trim_start_matches(|digit: char| digit.is_ascii_digit());
    [word.strip_suffix(rest).unwrap_or_default(), rest].into_iter().filter(|part| !part.is_empty())
}

fn meaning(table: &[(u64, &str)], word: &str) -> Option<u64> {
    table.iter().find(|(_, list)| is_in(list, word)).map(|(value, _)| *value)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.strip_suffix('-').map_or(known == word, |stem| word.starts_with(stem)))
}
