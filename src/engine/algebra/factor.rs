//! Dividing and factoring [`Modular`] polynomials. Coefficients are read as signed integers, which finds the factors of
//! polynomials whose coefficients have not wrapped round. No proof rests on this.

use super::modular::Product;
use super::{Conjunction, Modular};
use num_integer::Integer;

impl Modular {
    /// How many terms are not linear.
    pub fn product_count(&self) -> usize {
        self.terms().filter(|(product, _)| product.len() > 1).count()
    }

    pub fn variables(&self) -> Vec<Conjunction> {
        self.variables_of_degree(1)
    }

    pub fn variables_in_products(&self) -> Vec<Conjunction> {
        self.variables_of_degree(2)
    }

    fn variables_of_degree(&self, least: usize) -> Vec<Conjunction> {
        let products = self.terms().map(|(product, _)| product).filter(|product| product.len() >= least);
        let mut variables: Vec<Conjunction> = products.flatten().copied().collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    pub fn scaled(&self, factor: u128) -> Modular {
        Modular::zero(self.width()).plus(factor, self)
    }

    fn signed_coefficient(&self, product: &[Conjunction]) -> i128 {
        self.terms().find(|(own, _)| own[..] == *product).map_or(0, |(_, &value)| self.width().signed(value))
    }

    /// The polynomial with each term's coefficient changed.
    fn map(&self, change: impl Fn(&Product, i128) -> Option<i128>) -> Option<Modular> {
        let mut result = Modular::zero(self.width());
        for (product, &coefficient) in self.terms() {
            result.add_term(product.clone(), change(product, self.width().signed(coefficient))? as u128);
        }
        Some(result)
    }

    pub fn without_constant(&self) -> Modular {
        self.minus(&Modular::word(self.width(), self.signed_coefficient(&[]) as u128))
    }

    /// The greatest common divisor of the coefficients, with the sign of the first that is not the constant.
    pub fn content(&self) -> u128 {
        let signed = |(_, &coefficient): (&Product, &u128)| self.width().signed(coefficient);
        let divisor = self.terms().map(signed).fold(0, |all: u128, value| all.gcd(&value.unsigned_abs())).max(1);
        let is_negative =
            self.terms().find(|(product, _)| !product.is_empty()).map(signed).is_some_and(i128::is_negative);
        if is_negative { divisor.wrapping_neg() } else { divisor }
    }

    /// What is left once the content is divided out.
    pub fn primitive_part(&self) -> Modular {
        let content = self.content() as i128;
        self.map(|_, coefficient| Some(coefficient.wrapping_div(content))).expect("every term has a quotient")
    }

    /// The quotient by a linear polynomial that leaves a remainder without `pivot`, one of the divisor's variables.
    /// `None` if the pivot's coefficient does not divide those that it must.
    pub fn divided_by(&self, divisor: &Modular, pivot: Conjunction) -> Option<Modular> {
        let leading = divisor.signed_coefficient(&[pivot]);
        let mut quotient = Modular::zero(self.width());
        let mut remainder = self.clone();
        // Each round takes out the terms with the highest power of the pivot that is left.
        for power in (1..=self.degree()).rev() {
            let mut step = Modular::zero(self.width());
            for (product, &coefficient) in remainder.terms() {
                if product.iter().filter(|&&variable| variable == pivot).count() == power {
                    let mut others = product.clone();
                    others.remove(product.iter().position(|&variable| variable == pivot)?);
                    step.add_term(others, exact_quotient(self.width().signed(coefficient), leading)? as u128);
                }
            }
            remainder = remainder.plus(u128::MAX, &divisor.times(&step));
            quotient = quotient.plus(1u8, &step);
        }
        Some(quotient)
    }

    /// A linear factor of the terms of degree two, if they are a product and some variable is squared.
    ///
    /// As a polynomial in that variable they are `a v^2 + b v + c`, which has the factor `2 a v + b + sqrt(b^2 - 4 a c)`.
    pub fn factor_of_quadratic(&self) -> Option<Modular> {
        let quadratic = self.map(|product, coefficient| Some(if product.len() == 2 { coefficient } else { 0 }))?;
        let (variable, a) = quadratic.first_square()?;
        let slope = quadratic.derivative(variable);
        // The square of `2 a v + b`, less `4 a` times the whole, is the discriminant.
        let discriminant = slope.times(&slope).minus(&quadratic.scaled(a.checked_mul(4)? as u128));
        let root = match discriminant.first_square() {
            None => Modular::zero(self.width()),
            Some((other, square)) => {
                let twice_root = square.checked_isqrt()? * 2;
                discriminant.derivative(other).map(|_, coefficient| exact_quotient(coefficient, twice_root))?
            }
        };
        Some(slope.plus(1u8, &root).primitive_part())
    }

    /// A variable that is squared, and the coefficient of that.
    fn first_square(&self) -> Option<(Conjunction, i128)> {
        self.terms().find_map(|(product, &coefficient)| match product[..] {
            [a, b] if a == b => Some((a, self.width().signed(coefficient))),
            _ => None,
        })
    }

    fn derivative(&self, variable: Conjunction) -> Modular {
        let mut derivative = Modular::zero(self.width());
        for (product, &coefficient) in self.terms() {
            for position in (0..product.len()).filter(|&position| product[position] == variable) {
                let mut others = product.clone();
                others.remove(position);
                derivative.add_term(others, coefficient);
            }
        }
        derivative
    }
}

fn exact_quotient(dividend: i128, divisor: i128) -> Option<i128> {
    if dividend.checked_rem(divisor)? == 0 { dividend.checked_div(divisor) } else { None }
}
