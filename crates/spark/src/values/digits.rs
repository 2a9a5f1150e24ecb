//! A number's decimal digits, for the formats that round them and lay them out.

/// Without zeros at either end, so that zero has none. `point` of them stand before the point.
#[derive(Clone, PartialEq, Eq)]
pub struct Digits {
    digits: Vec<u8>,
    pub point: i64,
}

impl Digits {
    /// The fewest digits that tell a finite number from its neighbours. The sign is dropped.
    pub fn of_float(number: f64) -> Self {
        Self::of_scientific(&format!("{:e}", number.abs()))
    }

    /// The value that a DOUBLE really has.
    pub fn exactly(number: f64) -> Self {
        Self::of_scientific(&format!("{:.800e}", number.abs()))
    }

    pub fn of_decimal(unscaled: i128, scale: i64) -> Self {
        let digits = unscaled.unsigned_abs().to_string().into_bytes();
        Self { point: digits.len() as i64 - scale, digits }.trimmed()
    }

    fn of_scientific(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        Self { digits, point: exponent.parse::<i64>().unwrap_or(0) + 1 }.trimmed()
    }

    fn trimmed(mut self) -> Self {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        Self { point: if self.digits.is_empty() { 1 } else { self.point }, ..self }
    }

    pub fn count(&self) -> i64 {
        self.digits.len() as i64
    }

    /// Counting from the first. Beyond either end there are zeros.
    pub fn at(&self, place: i64) -> char {
        usize::try_from(place).ok().and_then(|place| self.digits.get(place)).map_or('0', |digit| char::from(*digit))
    }

    /// Whether just half a unit would be dropped.
    pub fn is_tie(&self, kept: i64) -> bool {
        self.at(kept) == '5' && self.count() == kept + 1
    }

    pub fn half_up(self, kept: i64) -> Self {
        let goes_up = self.at(kept) >= '5';
        self.cut(kept, goes_up)
    }

    pub fn half_even(self, kept: i64) -> Self {
        let goes_up = if self.is_tie(kept) { self.at(kept - 1) as u8 % 2 == 1 } else { self.at(kept) >= '5' };
        self.cut(kept, goes_up)
    }

    fn cut(mut self, kept: i64, goes_up: bool) -> Self {
        self.digits.truncate(kept.max(0) as usize);
        if goes_up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => self = Self { digits: vec![b'1'], point: self.point + 1 },
            }
        }
        self.trimmed()
    }

    /// So many digits before the point, with a comma before every `group` of them unless that is 0.
    pub fn push_whole(&self, out: &mut String, count: i64, group: i64) {
        for left in (0..count).rev() {
            out.push(self.at(self.point - 1 - left));
            out.extend((left > 0 && group > 0 && left % group == 0).then_some(','));
        }
    }

    pub fn push_fraction(&self, out: &mut String, places: i64) {
        out.extend((self.point..self.point + places).map(|place| self.at(place)));
    }
}

#[cfg(test)]
mod tests {
    use super::Digits;

    #[test]
    fn rounding_carries_over_the_point() {
        let plain = [(0.996, 2), (0.006, 2), (0.0006, 2), (999.5, 0)].map(|(size, places)| {
            let (exact, mut text) = (Digits::of_float(size), String::new());
            let rounded = exact.clone().half_up(exact.point + places);
            rounded.push_whole(&mut text, rounded.point.max(1), 3);
            text.push('.');
            rounded.push_fraction(&mut text, places);
            text
        });
        assert_eq!(plain, ["1.00", "0.01", "0.00", "1,000."]);
    }

    #[test]
    fn a_tie_goes_to_the_even_digit() {
        let rounded = [5, 15, 25, 251].map(|number| Digits::of_decimal(number, if number > 99 { 2 } else { 1 }));
        assert_eq!(rounded.map(|it| it.clone().half_even(it.point).at(0)), ['0', '2', '2', '3']);
    }
}
