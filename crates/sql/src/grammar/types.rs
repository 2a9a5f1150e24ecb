//! Types, and lists of fields.

use siltstone_rules::names::did_you_mean;
use siltstone_rules::types::{MAX_TIME_PRECISION, MAX_TYPE_DEPTH, keys};
use siltstone_rules::{Class, DataType, IntervalUnit, Result, StructField, StructType};

use super::{Grammar, unsupported};
use crate::lexer::Token;
use crate::place::excerpt;

/// Holds a field's former name until the CREATE TABLE around it collects them all.
pub(super) const RENAMED_FROM: &str = "siltstone.renamedFrom";

const PLAIN_TYPES: [(&str, DataType); 19] = [
    ("BOOLEAN", DataType::Boolean),
    ("TINYINT", DataType::Byte),
    ("BYTE", DataType::Byte),
    ("SMALLINT", DataType::Short),
    ("SHORT", DataType::Short),
    ("INT", DataType::Integer),
    ("INTEGER", DataType::Integer),
    ("BIGINT", DataType::Long),
    ("LONG", DataType::Long),
    ("FLOAT", DataType::Float),
    ("REAL", DataType::Float),
    ("DOUBLE", DataType::Double),
    ("BINARY", DataType::Binary),
    ("DATE", DataType::Date),
    ("TIMESTAMP", DataType::Timestamp),
    ("TIMESTAMP_LTZ", DataType::Timestamp),
    ("TIMESTAMP_NTZ", DataType::TimestampNtz),
    ("VARIANT", DataType::Variant),
    ("VOID", DataType::Null),
];

const INTERVAL_UNITS: [(&str, IntervalUnit); 6] = [
    ("YEAR", IntervalUnit::Year),
    ("MONTH", IntervalUnit::Month),
    ("DAY", IntervalUnit::Day),
    ("HOUR", IntervalUnit::Hour),
    ("MINUTE", IntervalUnit::Minute),
    ("SECOND", IntervalUnit::Second),
];

impl Grammar<'_> {
    pub(crate) fn data_type(&mut self) -> Result<DataType> {
        self.type_at_depth(0)
    }

    pub(crate) fn schema(&mut self) -> Result<StructType> {
        if self.at("STRUCT") && matches!(self.ahead(1), Token::Symbol("<") | Token::Symbol("<>")) {
            self.skip(1);
            return self.struct_fields(0);
        }
        self.list(|grammar| grammar.field(0)).map(StructType::new)
    }

    /// `name[:] TYPE [NOT NULL] [COMMENT '...']`
    pub(super) fn field(&mut self, depth: usize) -> Result<StructField> {
        let name = self.name()?;
        self.take(":");
        let mut field = StructField::new(name, self.type_at_depth(depth)?);
        self.renamed_from(&mut field)?;
        field.nullable = !self.eat("NOT NULL");
        if let Some(comment) = self.after("COMMENT", Self::string)? {
            field = field.with_metadata(keys::COMMENT, comment);
        }
        self.renamed_from(&mut field)?;
        Ok(field)
    }

    /// Takes `RENAMED FROM name` where it is allowed and not yet given.
    pub(super) fn renamed_from(&mut self, field: &mut StructField) -> Result<()> {
        if self.accepts_renames && field.text(RENAMED_FROM).is_none() && self.eat("RENAMED FROM") {
            field.metadata.insert(RENAMED_FROM.to_owned(), self.name()?.into());
        }
        Ok(())
    }

    #[recursive::recursive]
    fn type_at_depth(&mut self, depth: usize) -> Result<DataType> {
        let start = self.start();
        if depth > MAX_TYPE_DEPTH {
            let message = format!("the type nests deeper than the limit of {MAX_TYPE_DEPTH} levels");
            return Err(self.error(self.place_ahead(0), Class::FAILED_TO_PARSE_TOO_COMPLEX, &message));
        }
        let Some(name) = self.word_ahead(0).map(str::to_ascii_uppercase) else { return Err(self.expected("a type")) };
        self.skip(1);
        match name.as_str() {
            "ARRAY" | "MAP" | "STRUCT" if !matches!(self.peek(), Token::Symbol("<") | Token::Symbol("<>")) => Err(self
                .error_since(start, Class::INCOMPLETE_TYPE_DEFINITION, &format!("{name} needs the types inside it"))
                .with_help("write ARRAY<INT>, MAP<STRING, INT> or STRUCT<a: INT>")),
            "ARRAY" => self.angled(|grammar| grammar.type_at_depth(depth + 1)).map(DataType::array),
            "MAP" => self.angled(|grammar| {
                let key = grammar.type_at_depth(depth + 1)?;
                grammar.require(",")?;
                Ok(DataType::map(key, grammar.type_at_depth(depth + 1)?))
            }),
            "STRUCT" => self.struct_fields(depth + 1).map(DataType::Struct),
            "STRING" => match self.after("COLLATE", Self::name)? {
                Some(collation) if !collation.eq_ignore_ascii_case("UTF8_BINARY") => {
                    Err(unsupported(&format!("the collation {collation}")))
                }
                _ => Ok(DataType::String),
            },
            "CHAR" | "CHARACTER" | "VARCHAR" if !self.is(0, "(") => Err(self
                .error_since(start, Class::DATATYPE_MISSING_SIZE, &format!("{name} needs a length"))
                .with_help(format!("write {name}(10), or STRING for text of any length"))),
            "CHAR" | "CHARACTER" => self.parenthesized(|grammar| grammar.number("a length")).map(DataType::Char),
            "VARCHAR" => self.parenthesized(|grammar| grammar.number("a length")).map(DataType::Varchar),
            "DECIMAL" | "DEC" | "NUMERIC" => self.decimal_type(start),
            "INTERVAL" => Ok(match self.interval_range()? {
                Some((first, last)) => DataType::Interval { first, last },
                None => DataType::CalendarInterval,
            }),
            "TIME" => self.time_type(start),
            "TIMESTAMP" if self.eat("WITHOUT TIME ZONE") => Ok(DataType::TimestampNtz),
            _ => match PLAIN_TYPES.iter().find(|(known, _)| *known == name) {
                Some((_, kind)) if !self.is(0, "(") => Ok(kind.clone()),
                Some(_) => Err(self.error_since(start, Class::UNSUPPORTED_DATATYPE, &format!("{name} takes no size"))),
                None => {
                    let known = PLAIN_TYPES.iter().map(|(known, _)| *known).chain(["STRING", "DECIMAL", "VARCHAR"]);
                    let name = excerpt(&name);
                    let hint =
                        if name == "TEXT" { "; did you mean STRING?".into() } else { did_you_mean(&name, known) };
                    Err(self.error_since(start, Class::UNSUPPORTED_DATATYPE, &format!("there is no type {name}{hint}")))
                }
            },
        }
    }

    fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.require("<")?;
        let parsed = inside(self)?;
        self.require(">")?;
        Ok(parsed)
    }

    fn struct_fields(&mut self, depth: usize) -> Result<StructType> {
        if self.take("<>") {
            return Ok(StructType::default());
        }
        self.angled(|grammar| match grammar.peek() {
            Token::Symbol(">") => Ok(StructType::default()),
            _ => grammar.list(|grammar| grammar.field(depth)).map(StructType::new),
        })
    }

    fn decimal_type(&mut self, start: usize) -> Result<DataType> {
        let (precision, scale): (u32, u32) = match self.peek() {
            Token::Symbol("(") => self.parenthesized(|grammar| {
                let precision = grammar.number("a precision")?;
                Ok((precision, if grammar.take(",") { grammar.number("a scale")? } else { 0 }))
            })?,
            _ => (10, 0),
        };
        if precision > 38 {
            let class = Class::DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION;
            return Err(self.error_since(start, class, "a DECIMAL holds at most 38 digits"));
        }
        if precision == 0 || scale > precision {
            let message = "a DECIMAL's precision must be at least 1, and at least its scale";
            return Err(self.error_since(start, Class::UNSUPPORTED_DATATYPE, message));
        }
        Ok(DataType::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    /// What follows TIME: `[(precision)] [WITHOUT TIME ZONE]`
    fn time_type(&mut self, start: usize) -> Result<DataType> {
        let sizes: Vec<u32> = if self.is(0, "(") {
            self.parenthesized_list(|grammar| grammar.number("a precision"))?
        } else {
            Vec::new()
        };
        self.eat("WITHOUT TIME ZONE");
        match sizes[..] {
            [] => Ok(DataType::TIME),
            [digits] if digits <= MAX_TIME_PRECISION.into() => Ok(DataType::Time { precision: digits as u8 }),
            [_] => {
                let message = format!("a TIME has at most {MAX_TIME_PRECISION} digits after the point");
                Err(self.error_since(start, Class::UNSUPPORTED_TIME_PRECISION, &message))
            }
            _ => Err(self.error_since(start, Class::UNSUPPORTED_DATATYPE, "TIME takes one size, its precision")),
        }
    }

    /// `DAY` or `DAY TO SECOND`.
    pub(super) fn interval_range(&mut self) -> Result<Option<(IntervalUnit, IntervalUnit)>> {
        let start = self.start();
        let Some(first) = self.interval_unit() else { return Ok(None) };
        if !self.eat("TO") {
            return Ok(Some((first, first)));
        }
        let last = self.interval_unit().ok_or_else(|| self.expected("MONTH, HOUR, MINUTE or SECOND"))?;
        if first >= last || (first <= IntervalUnit::Month) != (last <= IntervalUnit::Month) {
            let message = "an interval runs from YEAR to MONTH, or from a larger to a smaller of DAY to SECOND";
            return Err(self.not_allowed(start, message));
        }
        Ok(Some((first, last)))
    }

    fn interval_unit(&mut self) -> Option<IntervalUnit> {
        INTERVAL_UNITS.iter().find(|(word, _)| self.eat(word)).map(|(_, unit)| *unit)
    }
}
