//! An outside agent's request as it wrote it, but for the model and the settings that the run has chosen.

use serde_json::{Value, json};

use super::history::{ReplyPart, parts_of};
use super::schema::is_enforced;
use super::{Fields, Outgoing};
use crate::dialect::Dialect;
use crate::outside::Original;
use crate::request::{Message, Request};
use crate::settings::Api;

const CAP_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// These buy another tier, at prices that neither the budget nor the cost would know.
pub(crate) const TIER_FIELDS: [&str; 2] = ["service_tier", "speed"];

/// Why this provider needs the translation. Some would ignore what they can't do, rather than refuse it.
pub(crate) fn obstacle(dialect: &Dialect, original: &Original, request: &Request) -> Option<String> {
    if original.api != dialect.api {
        Some(format!(
            "the agent speaks the {} API, and the model is called over {}",
            original.api, dialect.api
        ))
    } else if dialect.api != Api::Chat {
        None
    } else if !request.stop.is_empty() && !dialect.takes_stop {
        Some("the model takes no stop strings".to_owned())
    } else if !is_enforced(dialect, request.format) {
        Some("the model can't be held to the reply's format".to_owned())
    } else {
        None
    }
}

pub(crate) fn asked_cap(original: &Original) -> Option<u64> {
    CAP_FIELDS.iter().find_map(|field| original.body[field].as_u64())
}

/// `request` is the same call in translation.
pub(crate) fn encode(
    dialect: &Dialect,
    original: &Original,
    request: &Request,
    cap: Option<u64>,
) -> Outgoing {
    let mut body = with_model(dialect, original);
    // Claude takes no temperature while it thinks.
    let thinking = dialect.chosen.get("thinking").unwrap_or(&original.body["thinking"]);
    let thinks = dialect.api == Api::Messages && thinking.is_object() && thinking["type"] != "disabled";
    for (name, chosen) in dialect.chosen.iter().filter(|(name, _)| !thinks || *name != "temperature") {
        match (&mut body[name], chosen) {
            // `reasoning` and `output_config` hold more than the effort.
            (Value::Object(own), Value::Object(chosen))
                if name != "thinking" || own.get("type") == chosen.get("type") =>
            {
                own.extend(chosen.clone());
            }
            (own, _) => *own = chosen.clone(),
        }
    }
    // Claude refuses this edit unless it thinks.
    let stops_thinking = !thinks && dialect.chosen.contains_key("thinking");
    if stops_thinking && let Some(Value::Array(edits)) = body.pointer_mut("/context_management/edits") {
        edits.retain(|edit| !edit["type"].as_str().is_some_and(|kind| kind.starts_with("clear_thinking")));
    }
    if let Value::Object(fields) = &mut body {
        fields.retain(|name, _| !TIER_FIELDS.contains(&name.as_str()));
    }
    if let (Some(cap), Value::Object(fields)) = (cap, &mut body) {
        fields.retain(|name, _| name == dialect.cap_field || !CAP_FIELDS.contains(&name.as_str()));
        fields.insert(dialect.cap_field.to_owned(), cap.into());
        if body["thinking"]["budget_tokens"].as_u64().is_some_and(|budget| budget >= cap) {
            body["thinking"]["budget_tokens"] = cap.saturating_sub(1).into();
        }
    }
    if dialect.api == Api::Chat {
        if body["stream"] == true {
            let mut options = body["stream_options"].as_object().cloned().unwrap_or_default();
            options.insert("include_usage".to_owned(), json!(true));
            body["stream_options"] = options.into();
        }
        restore_reasoning(body.get_mut("messages"), request.messages);
    }
    // Only in Chat Completions do the calls wait whole, so that an id can be replaced.
    let earlier_calls = request.messages.iter().filter_map(Message::reply).flat_map(|reply| &reply.calls);
    Outgoing {
        body: body.to_string().into(),
        headers: original.headers_to_send().cloned().collect(),
        is_whole: true,
        estimated_tokens: request.estimated_tokens(),
        used_ids: earlier_calls.filter(|_| dialect.api == Api::Chat).map(|call| call.id.clone()).collect(),
        fingerprint: None,
    }
}

pub(crate) fn with_model(dialect: &Dialect, original: &Original) -> Value {
    let mut body = original.body.clone();
    body["model"] = dialect.fields["model"].clone();
    body
}

/// Clients of Chat Completions drop the fields that it doesn't define, and some servers demand them back.
fn restore_reasoning(sent: Option<&mut Value>, known: &[Message]) {
    let sent = sent
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|message| message["role"] == "assistant");
    let known = known.iter().filter_map(Message::reply);
    for (message, reply) in sent.zip(known).filter(|(_, reply)| !reply.calls.is_empty()) {
        let mut calls = 0;
        for part in parts_of(reply, Api::Chat) {
            match part {
                ReplyPart::Reasoning(fields) => add_missing(Some(message), fields),
                ReplyPart::Call(_, extra) => {
                    add_missing(message.pointer_mut(&format!("/tool_calls/{calls}")), extra);
                    calls += 1;
                }
                ReplyPart::Text(..) => {}
            }
        }
    }
}

fn add_missing(object: Option<&mut Value>, fields: Fields) {
    let Some(Value::Object(own)) = object else { return };
    for (name, value) in fields {
        own.entry(name).or_insert(value);
    }
}
