//! An expression as text: as SQL, and as the name that Spark gives its result.

use std::fmt;

use siltstone_rules::DataType;
use siltstone_rules::names::{quote, quote_if_needed, same_name, string_literal};

use crate::call_names::{frame_of, is_infix, shown};
use crate::{Binary, Call, Connective, Expression, FrameBound, Identifier, Literal, Over, SortKey, Unary, Window};

const LONGEST_REPEATED: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Sql,
    /// Without qualifiers, quotes and suffixes.
    ResultName,
}

/// SQL that reads back as the same expression, but that a subquery is only hinted at.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Style::Sql.spell(self))
    }
}

impl Expression {
    /// The name of the column or field that it passes on, if it does no more than that, or else its alias.
    pub fn own_name(&self) -> Option<&str> {
        match self {
            Self::Column(parts) => Some(&parts.last()?.value),
            Self::OfFrame(_, inner) | Self::Annotated(inner, _) => inner.own_name(),
            Self::Field(_, name) => Some(&name.value),
            Self::SourceColumn(name) => Some(name),
            Self::Index(_, index) if let Self::Literal(Literal::String(name)) = &**index => Some(name),
            Self::Alias(_, names) => names.first().map(String::as_str),
            Self::Call(call)
                if call.name == ":"
                    && let Some(Self::Literal(Literal::String(key))) = call.arguments.last() =>
            {
                Some(key)
            }
            _ => None,
        }
    }

    /// The name of its column in a SELECT.
    pub fn result_name(&self) -> String {
        match self {
            Self::Cast { value, .. } if matches!(**value, Self::Column(_) | Self::OfFrame(..) | Self::Alias(..)) => {
                value.result_name()
            }
            Self::Cast { value, .. } if matches!(&**value, Self::Call(call) if call.name == ":") => value.result_name(),
            Self::Annotated(alias, _) => alias.result_name(),
            Self::Alias(..) => self.own_name().unwrap_or_default().to_owned(),
            _ => Style::ResultName.spell(self),
        }
    }
}

impl Binary {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Quotient => "div",
            Self::Remainder => "%",
            Self::BitwiseAnd => "&",
            Self::BitwiseOr => "|",
            Self::BitwiseXor => "^",
            Self::Equal => "=",
            Self::NullSafeEqual => "<=>",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

impl Connective {
    pub fn word(self) -> &'static str {
        if self == Self::And { "AND" } else { "OR" }
    }
}

impl Style {
    #[recursive::recursive]
    fn spell(self, expression: &Expression) -> String {
        use Expression as E;
        let spell = |inner: &Expression| self.spell(inner);
        match expression {
            E::Literal(literal) => self.literal(literal),
            E::Column(parts) if self == Self::ResultName => self.path(&parts[parts.len().saturating_sub(1)..], ""),
            E::Column(parts) => self.path(parts, "."),
            E::OfFrame(_, inner) | E::Annotated(inner, _) => spell(inner),
            E::Matching(pattern) => quote(pattern),
            E::SourceColumn(name) => name.clone(),
            E::WithField { value, new: None, .. } => format!("update_fields({}, dropfield())", spell(value)),
            E::WithField { value, new: Some(new), .. } => {
                format!("update_fields({}, WithField({}))", spell(value), spell(new))
            }
            E::Named(name, value) => format!("{} => {}", quote_if_needed(name), spell(value)),
            E::Field(value, name) => format!("{}.{}", spell(value), self.name(name)),
            E::Index(value, index) => format!("{}[{}]", spell(value), spell(index)),
            E::Star { qualifier, except } => {
                let star = qualifier.iter().map(|part| self.name(part) + ".").collect::<String>() + "*";
                if except.is_empty() {
                    star
                } else {
                    let names: Vec<_> = except.iter().map(|name| self.path(name, ".")).collect();
                    format!("{star} EXCEPT ({})", names.join(", "))
                }
            }
            E::Alias(value, names) => {
                let names: Vec<_> = names.iter().map(|name| quote_if_needed(name)).collect();
                format!("{} AS {}", spell(value), names.join(", "))
            }
            E::Row(items) if self == Self::ResultName => {
                let field = |(at, item): (usize, &Expression)| {
                    let name = item.own_name().map_or_else(|| format!("col{}", at + 1), str::to_owned);
                    format!("{name}, {}", spell(item.unaliased()))
                };
                format!("named_struct({})", items.iter().enumerate().map(field).collect::<Vec<_>>().join(", "))
            }
            E::Cast { value, to, .. } if self == Self::ResultName && **value == E::NULL && to.is_nested() => {
                spell(value)
            }
            E::Row(items) => format!("({})", self.list(items)),
            E::Cast { value, to, is_try } => {
                format!("{}({} AS {to})", if *is_try { "TRY_CAST" } else { "CAST" }, spell(value))
            }
            E::Unary(operator, value)
                if self == Self::ResultName
                    && let Some(text) = unary_name(*operator, value) =>
            {
                text
            }
            E::Unary(operator, value) => unary(*operator, &spell(value)),
            E::Binary(left, Binary::NotEqual, right) if self == Self::ResultName => {
                format!("(NOT ({} = {}))", spell(left), spell(right))
            }
            E::Binary(left, operator, right) => format!("({} {} {})", spell(left), operator.symbol(), spell(right)),
            E::Chain(connective, links) => {
                let links: Vec<_> = links.iter().map(spell).collect();
                match (self, links.split_first()) {
                    (Self::ResultName, Some((first, rest))) => {
                        let closed: String =
                            rest.iter().map(|link| format!(" {} {link})", connective.word())).collect();
                        format!("{}{first}{closed}", "(".repeat(rest.len()))
                    }
                    _ => format!("({})", links.join(&format!(" {} ", connective.word()))),
                }
            }
            E::LikeEach { value, function, is_negated, joined_by, .. }
                if self == Self::ResultName && function == "like" =>
            {
                let quantifier = if *joined_by == Connective::And { "all" } else { "any" };
                format!("{}like{quantifier}({})", if *is_negated { "not" } else { "" }, spell(value))
            }
            E::Case { operand, arms, otherwise } => {
                let operand = operand.as_deref().map(|operand| self.spell(operand));
                // Spark's name has the operand in each arm, which would double the name with each nested CASE.
                let repeated =
                    operand.as_ref().filter(|text| self == Self::ResultName && text.len() <= LONGEST_REPEATED);
                let test =
                    |test: &E| repeated.map_or_else(|| spell(test), |text| format!("({text} = {})", spell(test)));
                let arms: String =
                    arms.iter().map(|(when, then)| format!(" WHEN {} THEN {}", test(when), spell(then))).collect();
                let operand: String =
                    operand.iter().filter(|_| repeated.is_none()).map(|text| format!(" {text}")).collect();
                let otherwise: String = otherwise.iter().map(|value| format!(" ELSE {}", spell(value))).collect();
                format!("CASE{operand}{arms}{otherwise} END")
            }
            E::In(value, list) => format!("({} IN ({}))", spell(value), self.list(list)),
            E::LikeEach { value, function, is_negated, joined_by, patterns } => {
                let (not, like) = (if *is_negated { "NOT " } else { "" }, function.to_uppercase());
                let quantifier = if *joined_by == Connective::And { "ALL" } else { "ANY" };
                format!("({} {not}{like} {quantifier} ({}))", spell(value), self.list(patterns))
            }
            E::Call(call) => self.call(call),
            E::Lambda(parameters, body) if self == Self::ResultName => {
                let mut body = (**body).clone();
                hide_parameters(&mut body, parameters);
                format!("lambdafunction({}{})", spell(&body), ", namedlambdavariable()".repeat(parameters.len()))
            }
            E::Lambda(parameters, body) => {
                let parameters: Vec<_> = parameters.iter().map(|name| quote_if_needed(name)).collect();
                format!("({}) -> {}", parameters.join(", "), spell(body))
            }
            E::ScalarSubquery(_) => "scalarsubquery()".to_owned(),
            E::Exists(_) => "exists()".to_owned(),
            E::InSubquery(value, _) => format!("({} IN (listquery()))", spell(value)),
        }
    }

    fn name(self, name: &Identifier) -> String {
        if self == Self::Sql && name.is_quoted { quote(&name.value) } else { name.value.clone() }
    }

    fn path(self, names: &[Identifier], separator: &str) -> String {
        names.iter().map(|name| self.name(name)).collect::<Vec<_>>().join(separator)
    }

    fn list(self, items: &[Expression]) -> String {
        items.iter().map(|item| self.spell(item)).collect::<Vec<_>>().join(", ")
    }

    fn literal(self, literal: &Literal) -> String {
        match literal {
            Literal::Null => "NULL".to_owned(),
            Literal::Boolean(value) => value.to_string(),
            Literal::Number { digits: text, .. } | Literal::String(text) if self == Self::ResultName => text.clone(),
            Literal::Number { digits, data_type } => {
                let suffix = match data_type {
                    DataType::Byte => "Y",
                    DataType::Short => "S",
                    DataType::Long if digits.parse::<i32>().is_ok() => "L",
                    DataType::Float => "F",
                    DataType::Double => "D",
                    DataType::Decimal { .. } => "BD",
                    _ => "",
                };
                format!("{digits}{suffix}")
            }
            Literal::String(text) => string_literal(text),
            Literal::Binary(bytes) => {
                format!("X'{}'", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
            }
            Literal::Datetime(DataType::Time { .. }, text) => format!("TIME {}", string_literal(text)),
            Literal::Datetime(data_type, text) => format!("{data_type} {}", string_literal(text)),
            Literal::Interval(text, None) => format!("INTERVAL {}", string_literal(text)),
            Literal::Interval(text, Some((first, last))) => {
                let range = DataType::Interval { first: *first, last: *last }.to_string();
                range.replacen(' ', &format!(" {} ", string_literal(text)), 1)
            }
        }
    }

    fn call(self, call: &Call) -> String {
        let arguments = call.arguments.iter().map(|argument| self.spell(argument)).collect::<Vec<_>>();
        let head = match self {
            Self::ResultName if let Some(code) = &call.code => format!("{}({})", code.name, arguments.join(", ")),
            Self::ResultName => shown(call, arguments),
            _ if let (":", [value, path, _]) = (&*call.name, &*arguments) => format!("variant_get({value}, {path})"),
            _ if let (true, [left, right]) = (is_infix(&call.name), &*arguments) => {
                format!("({left} {} {right})", call.name)
            }
            _ => format!("{}({}{})", call.name, if call.is_distinct { "DISTINCT " } else { "" }, arguments.join(", ")),
        };
        let within = match call.within_group.as_slice() {
            [] => String::new(),
            [key]
                if self == Self::ResultName
                    && matches!(&*call.name, "mode" | "percentile_cont" | "percentile_disc") =>
            {
                // Spark shows the direction of `mode` the wrong way round.
                let direction = if key.is_ascending == (call.name == "mode") { " DESC" } else { "" };
                format!(" WITHIN GROUP (ORDER BY {}{direction})", self.spell(&key.value))
            }
            keys => format!(" WITHIN GROUP (ORDER BY {})", self.sort_keys(keys)),
        };
        let filter: String = call.filter.iter().map(|test| format!(" FILTER (WHERE {})", self.spell(test))).collect();
        let is_flagged = call.arguments.get(2).is_some_and(Expression::is_true);
        let nulls = match self {
            Self::Sql if call.ignores_nulls == Some(true) => " IGNORE NULLS",
            Self::ResultName if call.name == "nth_value" && (is_flagged || call.ignores_nulls == Some(true)) => {
                " ignore nulls"
            }
            _ => "",
        };
        let over = match &call.over {
            None => String::new(),
            Some(Over::Named(name)) => format!(" OVER {}", quote_if_needed(name)),
            Some(Over::Window(window)) if self == Self::ResultName => {
                format!(" OVER ({})", self.window(&Window { frame: Some(frame_of(call, window)), ..*window.clone() }))
            }
            Some(Over::Window(window)) => format!(" OVER ({})", self.window(window)),
        };
        format!("{head}{within}{filter}{nulls}{over}")
    }

    fn sort_keys(self, keys: &[SortKey]) -> String {
        let key = |key: &SortKey| {
            let direction = if key.is_ascending { "ASC" } else { "DESC" };
            format!("{} {direction} NULLS {}", self.spell(&key.value), if key.nulls_first { "FIRST" } else { "LAST" })
        };
        keys.iter().map(key).collect::<Vec<_>>().join(", ")
    }

    fn window(self, Window { partition_by, order_by, frame }: &Window) -> String {
        let distance =
            |amount: &Option<Expression>| amount.as_ref().map_or("UNBOUNDED".to_owned(), |it| self.spell(it));
        let bound = |bound: &FrameBound| match bound {
            FrameBound::Preceding(Some(amount)) if self == Self::ResultName => {
                format!("-{} FOLLOWING", self.spell(amount)).replace("--", "")
            }
            FrameBound::Preceding(amount) => distance(amount) + " PRECEDING",
            FrameBound::CurrentRow => "CURRENT ROW".to_owned(),
            FrameBound::Following(amount) => distance(amount) + " FOLLOWING",
        };
        let clauses = [
            (!partition_by.is_empty()).then(|| format!("PARTITION BY {}", self.list(partition_by))),
            (!order_by.is_empty()).then(|| format!("ORDER BY {}", self.sort_keys(order_by))),
            frame.as_ref().map(|frame| {
                let units = if frame.counts_rows { "ROWS" } else { "RANGE" };
                format!("{units} BETWEEN {} AND {}", bound(&frame.start), bound(&frame.end))
            }),
        ];
        clauses.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// Where the name of the result differs from the SQL.
fn unary_name(operator: Unary, value: &Expression) -> Option<String> {
    let value = || Style::ResultName.spell(value);
    Some(match operator {
        Unary::BitwiseNot => format!("~{}", value()),
        Unary::IsTrue | Unary::IsFalse => format!("({} <=> {})", value(), operator == Unary::IsTrue),
        Unary::IsNotTrue | Unary::IsNotFalse => format!("(NOT ({} <=> {}))", value(), operator == Unary::IsNotTrue),
        _ => return None,
    })
}

fn unary(operator: Unary, value: &str) -> String {
    let (before, after) = match operator {
        Unary::Not => ("NOT ", ""),
        Unary::Minus => ("- ", ""),
        Unary::Plus => ("+ ", ""),
        Unary::BitwiseNot => ("~ ", ""),
        Unary::IsNull => ("", " IS NULL"),
        Unary::IsNotNull => ("", " IS NOT NULL"),
        Unary::IsTrue => ("", " IS TRUE"),
        Unary::IsNotTrue => ("", " IS NOT TRUE"),
        Unary::IsFalse => ("", " IS FALSE"),
        Unary::IsNotFalse => ("", " IS NOT FALSE"),
    };
    format!("({before}{value}{after})")
}

/// Spark shows all parameters of a lambda alike.
#[recursive::recursive]
fn hide_parameters(body: &mut Expression, parameters: &[String]) {
    match body {
        Expression::Column(parts)
            if parts.first().is_some_and(|first| parameters.iter().any(|it| same_name(it, &first.value))) =>
        {
            let hidden = Expression::call("namedlambdavariable", Vec::new());
            *body = parts.drain(1..).fold(hidden, |value, field| Expression::Field(Box::new(value), field));
        }
        // Its fields keep the names of the parameters.
        Expression::Row(items) => {
            for item in items {
                let name = item.own_name().map(str::to_owned);
                hide_parameters(item, parameters);
                if let Some(name) = name {
                    *item = item.unaliased().clone().alias(name);
                }
            }
        }
        other => other.operands_mut().into_iter().for_each(|operand| hide_parameters(operand, parameters)),
    }
}
