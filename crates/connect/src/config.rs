//! `spark.conf`

use siltstone_rules::settings::WAREHOUSE;
use siltstone_rules::{Class, Error, Result, secrets};

use crate::errors::locked;
use crate::proto::config_request::operation::OpType;
use crate::proto::{ConfigResponse, KeyValue};
use crate::session::ClientSession;

/// Can only be read. It is the text of the session's latest dry run.
const LAST_PLAN: &str = "siltstone.lastPlan";

pub(crate) fn answer(session: &ClientSession, request: OpType) -> Result<ConfigResponse> {
    let value = |key: &str| match key {
        LAST_PLAN => locked(&session.holdings).last_plan.clone(),
        _ => session.engine.conf(key),
    };
    let pair = |key: String, value: Option<String>| KeyValue { key, value };
    let mut response = ConfigResponse::default();
    match request {
        OpType::Set(set) => {
            for KeyValue { key, value } in &set.pairs {
                response.warnings.extend(change(session, key, value.as_deref(), set.silent())?);
            }
        }
        OpType::Unset(unset) => unset.keys.iter().try_for_each(|key| change(session, key, None, false).map(drop))?,
        OpType::Get(get) => {
            for key in get.keys {
                let missing = || Error::new(Class::SQL_CONF_NOT_FOUND, format!("the setting {key} has no value"));
                response.pairs.push(pair(key.clone(), Some(value(&key).ok_or_else(missing)?)));
            }
        }
        OpType::GetOption(get) => response.pairs.extend(get.keys.iter().map(|key| pair(key.clone(), value(key)))),
        OpType::GetWithDefault(get) => {
            response.pairs.extend(get.pairs.into_iter().map(|it| pair(it.key.clone(), value(&it.key).or(it.value))));
        }
        OpType::GetAll(all) => {
            let shown = |(key, value)| pair(str::to_owned(key), Some(secrets::shown_setting(key, value).to_owned()));
            response.pairs.extend(session.engine.settings().with_prefix(all.prefix()).map(shown));
        }
        OpType::IsModifiable(asked) => {
            let is_modifiable =
                |key: &String| ![WAREHOUSE.key, LAST_PLAN].contains(&key.as_str()) && value(key).is_some();
            response.pairs.extend(asked.keys.iter().map(|key| pair(key.clone(), Some(is_modifiable(key).to_string()))));
        }
    }
    Ok(response)
}

/// Gives a warning in place of an error where the client asks for that, as its session builder does.
fn change(session: &ClientSession, key: &str, value: Option<&str>, is_silent: bool) -> Result<Option<String>> {
    let changed = match value {
        Some(value) => session.engine.set_conf(key, value),
        None => {
            session.engine.unset_conf(key);
            Ok(())
        }
    };
    let refused = &mut locked(&session.holdings).refused_settings;
    match changed {
        Ok(()) => Ok(refused.remove(key).and(None)),
        Err(refusal) if is_silent => {
            // Spark too keeps the server's warehouse. Without any other setting, the job could give other rows.
            if key != WAREHOUSE.key {
                refused.insert(
                    key.to_owned(),
                    refusal.clone().context("the session was built with a setting that is refused"),
                );
            }
            Ok(Some(refusal.to_string()))
        }
        Err(refusal) => Err(refusal),
    }
}
