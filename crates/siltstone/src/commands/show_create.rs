//! SHOW CREATE TABLE: the statement that defines the table or the view as it is.

use siltstone_plan::TableRef;
use siltstone_rules::definition::{MetadataChange, Rules, update_metadata};
use siltstone_rules::names::{quote_if_needed, string_literal};
use siltstone_rules::properties::{FEATURE_PREFIX, IGNORE_PROTOCOL_DEFAULTS, is_kept_by_delta};
use siltstone_rules::{Class, Error, Feature, Properties, Result, Settings, StructField, char_varchar, ddl};
use siltstone_spark::Frame;

use super::describe::Described;
use crate::catalog::{Ownership, ViewEntry};
use crate::resolve::Resolver;
use crate::results::of_text;

pub(super) async fn run(resolver: &Resolver, table: &TableRef) -> Result<Frame> {
    let described = Described::of(resolver, table).await?;
    if let Some(view) = &described.view {
        return of_text(["createtab_stmt"], &[[Some(create_view(view))]]);
    }
    let (metadata, Some(target)) = (&described.metadata, &described.target) else {
        return Err(Error::new(
            Class::EXPECT_PERMANENT_VIEW_NOT_TEMP,
            format!("{table} is a temporary view, and has no statement"),
        ));
    };
    let mut items: Vec<_> = char_varchar::declared_schema(&metadata.schema).fields.iter().map(ddl::column).collect();
    items.extend(metadata.check_constraints().map(|(name, text)| ddl::constraint(name, text)));
    let name = target.entry.as_ref().map_or_else(|| table.to_string(), |entry| entry.id.to_string());
    let mut lines =
        vec![format!("CREATE TABLE {name} (\n  {}\n)", items.join(",\n  ")), format!("USING {}", target.format)];
    let options = target.entry.as_ref().map(|entry| &entry.described.options).filter(|options| !options.is_empty());
    lines.extend(options.map(|options| format!("OPTIONS (\n  {}\n)", ddl::pairs(options).join(",\n  "))));
    let partitioning: Vec<_> =
        metadata.partition_columns.iter().map(|name| quote_if_needed(name).to_string()).collect();
    let clustering: Vec<_> = described.clustering.iter().flatten().map(ToString::to_string).collect();
    lines.extend((!partitioning.is_empty()).then(|| format!("PARTITIONED BY ({})", partitioning.join(", "))));
    lines.extend((!clustering.is_empty()).then(|| format!("CLUSTER BY ({})", clustering.join(", "))));
    lines.extend(metadata.description.iter().map(|comment| format!("COMMENT {}", string_literal(comment))));
    if target.entry.is_some() && target.ownership == Ownership::External {
        lines.push(format!("LOCATION {}", string_literal(&target.location.to_string())));
    }
    let properties = properties(resolver, &described);
    lines.extend(
        (!properties.is_empty()).then(|| format!("TBLPROPERTIES (\n  {}\n)", ddl::pairs(&properties).join(",\n  "))),
    );
    of_text(["createtab_stmt"], &[[Some(lines.join("\n"))]])
}

fn create_view(ViewEntry { id, definition, .. }: &ViewEntry) -> String {
    let column = |column: &StructField| {
        let comment = column.comment().map(|comment| format!(" COMMENT {}", string_literal(comment)));
        format!("{}{}", quote_if_needed(&column.name), comment.unwrap_or_default())
    };
    let columns: Vec<_> = definition.schema.fields.iter().map(column).collect();
    let mut lines = vec![format!("CREATE VIEW {}.{} (\n  {})", id.database, id.name, columns.join(",\n  "))];
    lines.extend(definition.comment.iter().map(|comment| format!("COMMENT {}", string_literal(comment))));
    let properties = ddl::pairs(&definition.properties);
    lines.extend((!properties.is_empty()).then(|| format!("TBLPROPERTIES (\n  {})", properties.join(",\n  "))));
    format!("{}\nWITH SCHEMA COMPENSATION\nAS {}\n", lines.join("\n"), definition.text)
}

/// Those that a user set, and the features that the rest of the statement would not bring.
fn properties(resolver: &Resolver, table: &Described) -> Properties {
    let mut own = table.metadata.configuration.clone();
    own.retain(|key, _| !is_kept_by_delta(key) && siltstone_rules::properties::constraint_name(key).is_none());
    let Some(protocol) = &table.protocol else { return own };
    let rules = Rules { settings: &Settings::default(), expressions: &resolver.env.spark, next_version: 0 };
    let implied = update_metadata(None, table.metadata.clone(), MetadataChange::Redefine, &rules)
        .map(|fresh| fresh.protocol)
        .unwrap_or_default();
    let implied = implied.with(table.clustering.as_ref().map(|_| Feature::Clustering));
    let asked = &protocol.features() - &implied.features();
    own.extend(asked.iter().map(|feature| (format!("{FEATURE_PREFIX}{feature}"), "supported".to_owned())));
    if !implied.features().is_subset(&protocol.features()) {
        own.insert(IGNORE_PROTOCOL_DEFAULTS.key.to_owned(), "true".to_owned());
    }
    own
}
