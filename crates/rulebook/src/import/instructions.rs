//! A piece of an instruction file, and whether it tells its reader anything.

use super::words::Words;

/// Words that make an instruction of a sentence, wherever they stand.
const MODALS: &str = "never|always|must|should|shall|do not|don't|avoid|make sure|ensure|forbidden|prohibited|banned|\
    not allowed|mandatory|required to|need to|needs approval|requires approval|only when|only if|instead of|unless";
/// Words that make an instruction of a clause that they open.
const IMPERATIVES: &str = "add|after|ask|before|branch|build|bump|call|check|commit|confirm|create|delete|document|edit|favor|\
    fix|follow|format|handle|implement|include|install|keep|leave|limit|make|mark|move|name|no|only|open|pass|place|please|\
    prefer|preserve|push|put|read|rebase|regenerate|remember|remove|report|return|review|run|set|squash|stage|start|stop|\
    test|treat|update|use|validate|verify|wait|work|wrap|write";
/// A heading with one of these has instructions under it, however they are worded.
const RULINGS: &str =
    "rules|rule|guidelines|conventions|policy|policies|requirements|constraints|checklist|standards|boundaries";

/// A heading, a paragraph, a list item, a table's cell or a line of a shell block.
#[derive(Debug, Default)]
pub(super) struct Instruction {
    pub number: usize,
    /// Its words, with code and links to files in backticks.
    pub text: String,
    pub form: Form,
    /// What introduces it, the nearest first: a comment, a column's title, an outer item, a sentence, a heading.
    pub leads: Vec<String>,
    /// The headings that it stands under, the nearest first.
    pub headings: Vec<String>,
    /// The code in the rest of its row, or in the block that it introduces.
    pub beside: Vec<String>,
    /// Whether it is about some of the project's files or cases only.
    pub is_scoped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Paragraph,
    Heading,
    Item,
    Cell,
    Command,
}

impl Instruction {
    /// Whether this `sentence` of it tells its reader to do something, or not to.
    pub fn tells(&self, sentence: &str) -> bool {
        let has = |text: &str, phrases| Words(&Words::split(text)).has(phrases);
        let is_led = self.leads.first().is_some_and(|lead| has(lead, MODALS));
        // What cannot be read may be an instruction too.
        let is_foreign = sentence.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count() > 3;
        match self.form {
            Form::Heading => false,
            Form::Paragraph => is_order(sentence) || is_foreign,
            Form::Item => {
                is_order(sentence) || is_foreign || is_led || self.headings.first().is_some_and(|it| has(it, RULINGS))
            }
            Form::Cell | Form::Command => is_led || has(sentence, MODALS),
        }
    }
}

pub(super) fn is_order(sentence: &str) -> bool {
    let tokens = Words::split(sentence);
    let words = Words(&tokens);
    words.has(MODALS) || words.after_each(":|,|;|—").any(|mut clause| clause.eat(IMPERATIVES) && !clause.eat(":"))
}
