//! A test of rows that a later step of the plan makes too. So the scan may drop rows that fail it, and never must.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{Cast, Expr, Operator, Volatility, binary_expr, lit};
use datafusion::physical_expr::expressions::{
    BinaryExpr, CastExpr, Column, DynamicFilterPhysicalExpr, InListExpr, IsNotNullExpr, IsNullExpr, LikeExpr, Literal,
    NotExpr, TryCastExpr,
};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::scalar::ScalarValue;

type Test = Arc<dyn PhysicalExpr>;

#[derive(Debug, Clone)]
pub struct Hint {
    /// The columns of the scan that the test reads. It knows each by its place in this list.
    pub(super) columns: Vec<usize>,
    test: Test,
}

impl Hint {
    /// The test is over the scan's columns. It is harmless, or it is DataFusion's holder of one that is known later.
    pub(super) fn new(test: Test) -> EngineResult<Self> {
        let columns = columns_of(&test);
        let renumbered = test.transform_up(|part| {
            let Some(column) = part.downcast_ref::<Column>() else { return Ok(Transformed::no(part)) };
            let place = columns.partition_point(|other| *other < column.index());
            Ok(Transformed::yes(Arc::new(Column::new(column.name(), place)) as Test))
        })?;
        Ok(Self { columns, test: renumbered.data })
    }

    /// Whether a join or a limited sort fills it in while the plan runs.
    pub(super) fn is_dynamic(&self) -> bool {
        self.test.is::<DynamicFilterPhysicalExpr>()
    }

    /// Nothing while it would keep every row.
    pub(super) fn current(&self) -> Option<Test> {
        match self.test.downcast_ref::<DynamicFilterPhysicalExpr>() {
            Some(dynamic) => harmless_part(&dynamic.current().ok()?),
            None => Some(self.test.clone()),
        }
    }

    /// What a dynamic one says by now, for comparing with statistics.
    pub(super) fn learnt(&self) -> Option<Expr> {
        self.is_dynamic().then(|| self.current())?.as_ref().map(implied)
    }
}

/// The positions of the columns that an expression reads, in order.
pub fn columns_of(expr: &Test) -> Vec<usize> {
    let mut columns: Vec<usize> = collect_columns(expr).iter().map(Column::index).collect();
    columns.sort_unstable();
    columns.dedup();
    columns
}

/// Whether it may be computed once more, and for rows that would never have reached it.
pub(super) fn is_harmless(expr: &Test) -> bool {
    let is_allowed = |part: &Test| {
        if let Some(call) = part.downcast_ref::<ScalarFunctionExpr>() {
            let alone = Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(call.fun().clone()), Vec::new()));
            return call.fun().signature().volatility == Volatility::Immutable && !siltstone_spark::may_fail(&alone);
        }
        part.downcast_ref::<BinaryExpr>().is_some_and(|binary| !binary.op().is_numerical_operators())
            || part.is::<Column>()
            || part.is::<Literal>()
            || part.is::<IsNullExpr>()
            || part.is::<IsNotNullExpr>()
            || part.is::<NotExpr>()
            || part.is::<InListExpr>()
            || part.is::<LikeExpr>()
            || part.is::<CastExpr>()
            || part.is::<TryCastExpr>()
    };
    matches!(expr.exists(|part| Ok(!is_allowed(part))), Ok(false))
}

/// A harmless test that is true wherever this one is.
fn harmless_part(test: &Test) -> Option<Test> {
    let is_connective = |binary: &&BinaryExpr| matches!(binary.op(), Operator::And | Operator::Or);
    let Some(binary) = test.downcast_ref::<BinaryExpr>().filter(is_connective) else {
        let is_true =
            test.downcast_ref::<Literal>().is_some_and(|constant| *constant.value() == ScalarValue::from(true));
        return (!is_true && is_harmless(test)).then(|| test.clone());
    };
    match (harmless_part(binary.left()), harmless_part(binary.right())) {
        (Some(left), Some(right)) => Some(Arc::new(BinaryExpr::new(left, *binary.op(), right))),
        (left, right) => left.or(right).filter(|_| *binary.op() == Operator::And),
    }
}

/// A predicate that is true wherever the test is.
fn implied(test: &Test) -> Expr {
    match test.downcast_ref::<BinaryExpr>() {
        Some(binary) if matches!(binary.op(), Operator::And | Operator::Or) => {
            binary_expr(implied(binary.left()), *binary.op(), implied(binary.right()))
        }
        _ => logical(test).unwrap_or_else(|| lit(true)),
    }
}

/// The same expression, if it is of a kind that joins and sorts make.
fn logical(expr: &Test) -> Option<Expr> {
    if let Some(column) = expr.downcast_ref::<Column>() {
        Some(Expr::Column(datafusion::common::Column::from_name(column.name())))
    } else if let Some(constant) = expr.downcast_ref::<Literal>() {
        Some(Expr::Literal(constant.value().clone(), None))
    } else if let Some(binary) = expr.downcast_ref::<BinaryExpr>() {
        Some(binary_expr(logical(binary.left())?, *binary.op(), logical(binary.right())?))
    } else if let Some(test) = expr.downcast_ref::<IsNullExpr>() {
        Some(logical(test.arg())?.is_null())
    } else if let Some(test) = expr.downcast_ref::<IsNotNullExpr>() {
        Some(logical(test.arg())?.is_not_null())
    } else if let Some(test) = expr.downcast_ref::<InListExpr>() {
        Some(logical(test.expr())?.in_list(test.list().iter().map(logical).collect::<Option<_>>()?, test.negated()))
    } else if let Some(cast) = expr.downcast_ref::<CastExpr>() {
        Some(Expr::Cast(Cast::new(Box::new(logical(cast.expr())?), cast.cast_type().clone())))
    } else {
        let call = expr.downcast_ref::<ScalarFunctionExpr>()?;
        let arguments = call.args().iter().map(logical).collect::<Option<_>>()?;
        Some(Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(call.fun().clone()), arguments)))
    }
}
