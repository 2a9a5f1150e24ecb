//! The functions that an XPath can call. As in Java, a text's length and positions count UTF-16 units.

use siltstone_rules::Result;

use super::super::{is_space, without_prefix};
use super::evaluate::{Answer, Focus, number_in};

use super::tree::Tree;

/// Whether there is such a function with so many arguments.
pub(super) fn takes(name: &str, count: usize) -> bool {
    match name {
        "last" | "position" | "true" | "false" => count == 0,
        "name" | "local-name" | "namespace-uri" | "string" | "string-length" | "normalize-space" | "number" => {
            count <= 1
        }
        "count" | "sum" | "id" | "lang" | "boolean" | "not" | "floor" | "ceiling" | "round" => count == 1,
        "starts-with" | "contains" | "substring-before" | "substring-after" => count == 2,
        "substring" => count == 2 || count == 3,
        "translate" => count == 3,
        "concat" => count >= 2,
        _ => false,
    }
}

/// The arguments are as many as [`takes`] allows.
pub(super) fn call(name: &str, mut arguments: Vec<Answer>, focus: Focus, tree: &Tree) -> Result<Answer> {
    use Answer::{Boolean, Nodes, Number, Text};
    if arguments.is_empty() {
        arguments.push(Nodes(vec![focus.node]));
    }
    let (text, number) = (|at: usize| arguments[at].text(tree), |at: usize| arguments[at].number(tree));
    let nodes = || arguments[0].clone().nodes();
    let first_name = || nodes().map(|nodes| nodes.first().map_or("", |first| &tree.nodes[*first].name));
    Ok(match name {
        "last" => Number(focus.size as f64),
        "position" => Number(focus.position as f64),
        "count" => Number(nodes()?.len() as f64),
        "sum" => Number(nodes()?.iter().fold(0.0, |sum, node| sum + number_in(&tree.text(*node)))),
        "name" => Text(first_name()?.to_owned()),
        "local-name" => Text(without_prefix(first_name()?).to_owned()),
        "namespace-uri" => nodes().map(|_| Text(String::new()))?,
        // Only a declaration makes an attribute an id.
        "id" => Nodes(Vec::new()),
        "string" => Text(text(0)),
        "concat" => Text((0..arguments.len()).map(text).collect()),
        "starts-with" => Boolean(text(0).starts_with(&text(1))),
        "contains" => Boolean(text(0).contains(&text(1))),
        "substring-before" => Text(text(0).split_once(&text(1)).map_or("", |(before, _)| before).to_owned()),
        "substring-after" => Text(text(0).split_once(&text(1)).map_or("", |(_, after)| after).to_owned()),
        "substring" => {
            let start = rounded(number(1));
            let end = if arguments.len() == 3 { start + rounded(number(2)) } else { f64::INFINITY };
            let whole = text(0);
            let kept = (1..).zip(whole.encode_utf16()).filter(|(at, _)| (start..end).contains(&f64::from(*at)));
            Text(char::decode_utf16(kept.map(|(_, unit)| unit)).map(|letter| letter.unwrap_or('?')).collect())
        }
        "string-length" => Number(text(0).encode_utf16().count() as f64),
        "normalize-space" => Text(text(0).split(is_space).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")),
        "translate" => {
            let (from, to) = (text(1), text(2));
            let new = |old| from.chars().position(|it| it == old).map_or(Some(old), |at| to.chars().nth(at));
            Text(text(0).chars().filter_map(new).collect())
        }
        "boolean" => Boolean(arguments[0].is_true()),
        "not" => Boolean(!arguments[0].is_true()),
        "true" | "false" => Boolean(name == "true"),
        // Without namespaces, `xml:lang` is an attribute like any other.
        "lang" => Boolean(false),
        "floor" => Number(number(0).floor()),
        "ceiling" => Number(number(0).ceil()),
        "round" => Number(rounded(number(0))),
        _ => Number(number(0)),
    })
}

/// A half goes up.
fn rounded(number: f64) -> f64 {
    (number + 0.5).floor().copysign(number)
}
