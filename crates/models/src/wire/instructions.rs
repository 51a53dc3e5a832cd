//! What a request tells its model before the work begins, wherever its API has that.

use serde_json::Value;

use crate::ending::is_typed;
use crate::json::Object;
use crate::message::{Message, Role, items};
use crate::protocols::Prompt;

/// The fields that hold standing instructions outside the conversation.
const STANDING: [&str; 3] = ["system", "instructions", "systemInstruction"];
/// The fields that hold stop sequences, and the objects that those may be in.
const STOPS: [&str; 2] = ["stop", "stopSequences"];
const SETTINGS: [&str; 3] = ["generationConfig", "inferenceConfig", "options"];
/// A model that takes no system message is given one as the user's, and is made to answer in no more than this.
const ACKNOWLEDGEMENT: usize = "Understood.".len();

/// The prompt of a request whose conversation begins with the messages in `head`.
pub fn prompt(request: &Object, head: &[Message]) -> Prompt {
    let outside = outside(request);
    let mut standing: Vec<&str> = outside.iter().map(String::as_str).filter(|text| !text.is_empty()).collect();
    standing.extend(head.iter().filter(|message| message.role == Role::System).map(|message| message.text.as_str()));
    let opening = match head {
        [first, second, ..] if first.role == Role::User && is_acknowledgement(second) => {
            standing.push(&first.text);
            Vec::new()
        }
        _ => {
            let unanswered = head.iter().take_while(|message| message.role != Role::Assistant);
            unanswered.filter(|message| message.role == Role::User).map(|message| message.text.as_str()).collect()
        }
    };
    let settings: Vec<_> = SETTINGS.iter().filter_map(|field| request.object(field).ok().flatten()).collect();
    let given: Vec<_> =
        settings.iter().chain([request]).flat_map(|object| STOPS.map(|field| object.get(field))).collect();
    let stops: Vec<_> =
        given.iter().flat_map(|stop| items(stop).iter().chain([stop])).filter_map(Value::as_str).collect();
    Prompt::new(&standing.join("\n\n"), &opening.join("\n\n"), &stops, is_typed(request))
}

/// The standing instructions that a request has outside its conversation.
pub fn outside(request: &Object) -> [String; 3] {
    STANDING.map(|field| {
        let value = request.get(field);
        Message::new(Role::System, value.get("parts").unwrap_or(&value)).text
    })
}

fn is_acknowledgement(message: &Message) -> bool {
    message.role == Role::Assistant && (1..=ACKNOWLEDGEMENT).contains(&message.text.len())
}
