//! SET and RESET.

use siltstone_plan::Setting;
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Result, secrets};
use siltstone_spark::Frame;

use crate::results;
use crate::statement::SessionCore;

pub(super) fn run(session: &SessionCore, statement: &Setting) -> Result<Frame> {
    let changed = || session.state().settings.iter().map(|(key, _)| key.to_owned()).collect::<Vec<_>>();
    let shown = match statement {
        Setting::Set { key, .. } if session.state().definitions.variables.contains_key(&fold(key)) => {
            return Err(Error::new(
                Class::UNSUPPORTED_FEATURE__SET_VARIABLE_USING_SET,
                format!("{key} is a variable, and no setting"),
            )
            .with_help("use SET VAR"));
        }
        Setting::Set { key, value } => session.set_conf(key, value).map(|()| vec![key.clone()])?,
        // A slip such as `SET key:value` makes the value a part of the key.
        Setting::Show(key) => vec![key[..secrets::quotable_part(key).unwrap_or(key.len())].to_owned()],
        Setting::ShowAll => changed(),
        Setting::Reset(key) => {
            session.unset_conf(key);
            return results::nothing();
        }
        Setting::ResetAll => {
            changed().iter().for_each(|key| session.unset_conf(key));
            return results::nothing();
        }
    };
    let row = |key: String| {
        let value = session.conf(&key).map(|value| secrets::shown_setting(&key, &value).to_owned());
        [Some(key), value.or(Some("<undefined>".to_owned()))]
    };
    results::of_text(["key", "value"], &shown.into_iter().map(row).collect::<Vec<_>>())
}
