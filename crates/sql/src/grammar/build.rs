//! Short ways to make sqlparser's nodes, whose many fields mostly serve other dialects.

use siltstone_rules::DataType;
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    self, BinaryOperator, CastKind, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList,
    FunctionArguments, GroupByExpr, Ident, ObjectName, Query, Select, SelectFlavor, SelectItem, SetExpr, TableFactor,
    TableWithJoins, TypedString, UnaryOperator, Value,
};

/// A chain of up to this many operands keeps the shape in which it was written.
const SHORT_CHAIN: usize = 8;

pub(crate) fn binary(left: Expr, op: BinaryOperator, right: Expr) -> Expr {
    Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) }
}

pub(crate) fn unary(op: UnaryOperator, expr: Expr) -> Expr {
    Expr::UnaryOp { op, expr: Box::new(expr) }
}

/// The type travels as its SQL text, since sqlparser's types cannot hold all of Spark's.
pub(crate) fn cast(kind: CastKind, expr: Expr, to: &DataType) -> Expr {
    let data_type = ast::DataType::Custom(Ident::new(to.to_string()).into(), Vec::new());
    Expr::Cast { kind, expr: Box::new(expr), data_type, array: false, format: None }
}

pub(crate) fn typed_string(data_type: ast::DataType, text: String) -> Expr {
    let value = Value::SingleQuotedString(text).with_empty_span();
    Expr::TypedString(TypedString { data_type, value, uses_odbc_syntax: false })
}

pub(crate) fn argument(expr: Expr) -> FunctionArg {
    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr))
}

pub(crate) fn function(name: ObjectName, arguments: FunctionArgumentList) -> Function {
    Function {
        name,
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(arguments),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    }
}

pub(crate) fn call(name: &str, arguments: Vec<Expr>) -> Expr {
    let args = arguments.into_iter().map(argument).collect();
    let arguments = FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() };
    Expr::Function(function(Ident::new(name).into(), arguments))
}

pub(crate) fn query(body: SetExpr) -> Box<Query> {
    Box::new(Query {
        with: None,
        body: Box::new(body),
        order_by: None,
        limit_clause: None,
        fetch: None,
        locks: Vec::new(),
        for_clause: None,
        settings: None,
        format_clause: None,
        pipe_operators: Vec::new(),
    })
}

pub(crate) fn select(projection: Vec<SelectItem>) -> Box<Select> {
    Box::new(Select {
        select_token: AttachedToken::empty(),
        optimizer_hints: Vec::new(),
        distinct: None,
        select_modifiers: None,
        top: None,
        top_before_distinct: false,
        projection,
        exclude: None,
        into: None,
        from: Vec::new(),
        lateral_views: Vec::new(),
        prewhere: None,
        selection: None,
        group_by: GroupByExpr::Expressions(Vec::new(), Vec::new()),
        cluster_by: Vec::new(),
        distribute_by: Vec::new(),
        sort_by: Vec::new(),
        having: None,
        named_window: Vec::new(),
        window_before_qualify: false,
        qualify: None,
        value_table_mode: None,
        connect_by: Vec::new(),
        flavor: SelectFlavor::Standard,
    })
}

pub(crate) fn select_all(relation: TableFactor) -> SetExpr {
    let mut all = select(vec![SelectItem::Wildcard(Default::default())]);
    all.from = vec![TableWithJoins { relation, joins: Vec::new() }];
    SetExpr::Select(all)
}

pub(crate) fn table(name: ObjectName) -> TableFactor {
    TableFactor::Table {
        name,
        alias: None,
        args: None,
        with_hints: Vec::new(),
        version: None,
        with_ordinality: false,
        partitions: Vec::new(),
        json_path: None,
        sample: None,
        index_hints: Vec::new(),
    }
}

/// Joins the operands of an associative operator in their order, and returns how many levels that added.
///
/// A long chain becomes a balanced tree: copying, printing and dropping a tree all recurse.
pub(crate) fn balanced<T>(mut first: T, mut rest: Vec<T>, join: &dyn Fn(T, T) -> T) -> (T, usize) {
    let mut levels = 0;
    while rest.len() >= SHORT_CHAIN {
        let mut operands = std::mem::take(&mut rest).into_iter();
        if let Some(second) = operands.next() {
            first = join(first, second);
        }
        while let Some(left) = operands.next() {
            rest.push(operands.next().into_iter().fold(left, join));
        }
        levels += 1;
    }
    levels += rest.len();
    (rest.into_iter().fold(first, join), levels)
}
