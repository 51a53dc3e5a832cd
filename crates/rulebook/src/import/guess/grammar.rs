//! The small words that all kinds of instruction share.

use crate::import::words::Words;

/// These may open an order, and change nothing in it.
pub const OPENERS: &str = "you|we|agents|assistants|the agent|an agent|ai agents|claude|please|always|also|then|and|but|so|\
    important|must|should|will need to|have to|need to|are required to|make sure to|make sure you|be sure to|remember to|absolutely|❌";
pub const CONDITIONS: &str = "if|when|whenever|unless|except|only|until|while|during|without|otherwise|sometimes|usually|\
    optional|optionally|as needed|where possible";
pub const SCOPES: &str = "in|for|on|inside|within|from|after|before|with|to|at|under|outside|against";
pub const ANY_OF: &str = ",|or|nor|/";
pub const ALL_OF: &str = ",|and|then|&|+|run|followed by";
/// These end an order, and begin its reason or another way.
pub const BREAKS: &str = "—|;|:|(|because|since|as it|as they|as other|as these|as those|as we|as this|as that|so that|, use|, always|, it|, it's|, they|\
    , this|, as|, ci|, which|, run|, prefer|, because|, since|, instead|, even|even if|even when|and never|, and never|, never";
pub const ADVERBS: &str = "directly|manually|by hand|yourself|ever|, ever|at all|here|anywhere|automatically|again|\
    on your own|on their own|proactively|in this repo|in this repository|in this project|in this codebase|in the codebase|in the code|\
    in code|in committed code|in new code|under any circumstances|for any reason|file|files|directory|directories|\
    folder|command|commands|flag|flags|statements|comments|entries|tool|tools|etc|, etc|\
    locally|in agent sessions|during agent sessions|in an agent session|inside the agent session|checkouts|\
    outside ci|to git|to the repo|to the repository|to repository|to version control|to source control|\
    for dependency management|for package management|to manage dependencies|to install packages|to install dependencies";

/// Whether the `rest` of a sentence takes nothing back: it is empty, or gives a reason or another way.
pub fn is_over(mut rest: Words) -> bool {
    let narrows = |words: Words| words.starts(SCOPES) || words.starts(CONDITIONS) || words.starts("or|but");
    if let Some(aside) = rest.skip(ADVERBS).aside() {
        return !narrows(aside) && !takes_back(aside) && is_over(rest);
    }
    if rest.eat(")") {
        return is_over(rest);
    }
    rest.is_empty() || rest.eat(BREAKS) && !narrows(rest) && !takes_back(rest)
}

/// Whether the `rest` of an order takes nothing back, though it may say what the order is for or what comes next.
pub fn is_explained(rest: Words) -> bool {
    let goes_on = rest.starts("to|and|, and|, then|then") && !rest.starts("to the|to a|to your");
    is_over(rest) || goes_on && !rest.has(CONDITIONS) && !rest.has("or|before|after|for|on")
}

fn takes_back(words: Words) -> bool {
    words.has("unless|except|until|is fine|is ok|is okay|are fine|only if|only when|only for|only in")
}

/// Whether these words hold a condition.
pub fn is_conditional(words: Words) -> bool {
    let firm = "without errors|without warnings|without exception|without fail";
    words.tails().any(|rest| rest.starts(CONDITIONS) && !rest.starts(firm))
}

/// Whether what these words introduce holds only at some times or in some places.
pub fn is_narrowing(words: Words) -> bool {
    !is_always(words) && (is_conditional(words) || words.starts(SCOPES) || words.has("example|examples|bad|wrong"))
}

/// Whether these words only sound like a condition: "when working in this project", "for AI agents".
pub fn is_always(mut words: Words) -> bool {
    let is_known = if words.eat("for") {
        words.skip("all|ai|coding").eat("agents|assistants|claude|contributors")
    } else {
        words.skip("when working|when you work|when contributing|with code").eat("in this|on this|with this|to this")
            && words.eat("repo|repository|project|codebase")
    };
    is_known && words.skip(",|:").is_empty()
}
