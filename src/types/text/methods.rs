//! The methods that read the same for `str`, `bytes` and `bytearray`.

/// Defines them, as the members `TEXT`, for a [`Text`](super::operations::Text) type that has `with_case` and
/// `fill_character`. `$needle` is what its searches take, and `$operand` what stands for other text.
macro_rules! text_methods {
    ($text:ty, $needle:ty, $operand:ty) => {
        use $crate::types::text::Side::{Left, Right};
        use $crate::types::text::case::{self, Case};
        use $crate::types::text::edit::Justify;
        use $crate::types::text::operations::{self, Bound, Bounds, Content, Text};

        #[methods(TEXT)]
        impl $text {
            /// The text is held in place first, since converting the needle can run Python code.
            #[inline]
            fn search_operands<'a>(&self, method: &str, sub: &'a Object) -> PyResult<(impl Content, $needle)> {
                let refuse = |found: &str| {
                    let found = if sub.is_none() { "None" } else { found };
                    raise!(TypeError, "{method}() argument 1 must be str, not {found}")
                };
                Ok((self.view(), operations::argument(sub, refuse)?))
            }

            /// The first position of `sub` within `[start:end]`, or -1.
            #[method]
            fn find(
                &self,
                sub: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<isize> {
                let (text, sub) = self.search_operands("find", sub)?;
                let found = operations::find(Left, text.units(), sub.units(), &Bounds(start, end))?;
                Ok(found.map_or(-1, |at| at as isize))
            }

            /// The last position of `sub` within `[start:end]`, or -1.
            #[method]
            fn rfind(
                &self,
                sub: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<isize> {
                let (text, sub) = self.search_operands("rfind", sub)?;
                let found = operations::find(Right, text.units(), sub.units(), &Bounds(start, end))?;
                Ok(found.map_or(-1, |at| at as isize))
            }

            /// The first position of `sub` within `[start:end]`. If it has none, that is a ValueError.
            #[method]
            fn index(
                &self,
                sub: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<usize> {
                let (text, sub) = self.search_operands("index", sub)?;
                let found = operations::find(Left, text.units(), sub.units(), &Bounds(start, end))?;
                operations::required::<Self>(found)
            }

            /// The last position of `sub` within `[start:end]`. If it has none, that is a ValueError.
            #[method]
            fn rindex(
                &self,
                sub: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<usize> {
                let (text, sub) = self.search_operands("rindex", sub)?;
                let found = operations::find(Right, text.units(), sub.units(), &Bounds(start, end))?;
                operations::required::<Self>(found)
            }

            /// How often `sub` occurs within `[start:end]`, without overlaps.
            #[method]
            fn count(
                &self,
                sub: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<usize> {
                let (text, sub) = self.search_operands("count", sub)?;
                operations::count(text.units(), sub.units(), &Bounds(start, end))
            }

            /// Whether `[start:end]` begins with `prefix`, or with one of a tuple of them.
            #[method]
            fn startswith(
                &self,
                prefix: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<bool> {
                operations::has_any_affix(self, Left, prefix, &Bounds(start, end))
            }

            /// Whether `[start:end]` ends with `suffix`, or with one of a tuple of them.
            #[method]
            fn endswith(
                &self,
                suffix: &Object,
                #[default(None)] start: Option<Bound>,
                #[default(None)] end: Option<Bound>,
            ) -> PyResult<bool> {
                operations::has_any_affix(self, Right, suffix, &Bounds(start, end))
            }

            /// A copy without `prefix`, if it begins so.
            #[method]
            fn removeprefix(&self, prefix: $operand) -> PyResult<Owned<Self>> {
                operations::remove_affix(self, Left, prefix.units())
            }

            /// A copy without `suffix`, if it ends so.
            #[method]
            fn removesuffix(&self, suffix: $operand) -> PyResult<Owned<Self>> {
                operations::remove_affix(self, Right, suffix.units())
            }

            /// The pieces between occurrences of `sep`, or between runs of white space.
            ///
            /// Unless `maxsplit` is negative, only that many cuts are made, starting from the left.
            #[method]
            fn split(
                &self,
                #[named]
                #[default(None)]
                sep: Option<&Object>,
                #[default(-1)] maxsplit: isize,
            ) -> PyResult<Owned<List>> {
                operations::split(self, Left, sep, maxsplit)
            }

            /// The pieces between occurrences of `sep`, or between runs of white space.
            ///
            /// Unless `maxsplit` is negative, only that many cuts are made, starting from the right.
            #[method]
            fn rsplit(
                &self,
                #[named]
                #[default(None)]
                sep: Option<&Object>,
                #[default(-1)] maxsplit: isize,
            ) -> PyResult<Owned<List>> {
                operations::split(self, Right, sep, maxsplit)
            }

            /// The lines, with their endings only if `keepends` is true.
            #[method]
            fn splitlines(
                &self,
                #[named]
                #[default(false)]
                keepends: bool,
            ) -> PyResult<Owned<List>> {
                operations::split_lines(self, keepends)
            }

            /// What lies before, at and after the first `sep`. Without one, the last two are empty.
            #[method]
            fn partition(&self, sep: &Object) -> PyResult<Owned> {
                operations::partition(self, Left, sep)
            }

            /// What lies before, at and after the last `sep`. Without one, the first two are empty.
            #[method]
            fn rpartition(&self, sep: &Object) -> PyResult<Owned> {
                operations::partition(self, Right, sep)
            }

            /// A copy with white space, or else any of `chars`, taken off both ends.
            #[method]
            fn strip(&self, #[default(None)] chars: Option<&Object>) -> PyResult<Owned<Self>> {
                operations::strip(self, &[Left, Right], chars)
            }

            /// A copy with white space, or else any of `chars`, taken off the start.
            #[method]
            fn lstrip(&self, #[default(None)] chars: Option<&Object>) -> PyResult<Owned<Self>> {
                operations::strip(self, &[Left], chars)
            }

            /// A copy with white space, or else any of `chars`, taken off the end.
            #[method]
            fn rstrip(&self, #[default(None)] chars: Option<&Object>) -> PyResult<Owned<Self>> {
                operations::strip(self, &[Right], chars)
            }

            /// A copy padded on both sides to `width`, by default with spaces.
            #[method]
            fn center(&self, width: isize, fillchar: Option<&Object>) -> PyResult<Owned<Self>> {
                self.justified("center", width, Justify::Center, fillchar)
            }

            /// A copy padded on the right to `width`, by default with spaces.
            #[method]
            fn ljust(&self, width: isize, fillchar: Option<&Object>) -> PyResult<Owned<Self>> {
                self.justified("ljust", width, Justify::Left, fillchar)
            }

            /// A copy padded on the left to `width`, by default with spaces.
            #[method]
            fn rjust(&self, width: isize, fillchar: Option<&Object>) -> PyResult<Owned<Self>> {
                self.justified("rjust", width, Justify::Right, fillchar)
            }

            fn justified(
                &self,
                method: &str,
                width: isize,
                justify: Justify,
                fill: Option<&Object>,
            ) -> PyResult<Owned<Self>> {
                let fill = fill.map_or(Ok(b' '.into()), |fill| Self::fill_character(method, fill))?;
                operations::pad(self, width, justify, fill)
            }

            /// A copy padded to `width` with zeros, which go after a leading sign.
            #[method]
            fn zfill(&self, width: isize) -> PyResult<Owned<Self>> {
                operations::pad(self, width, Justify::AfterSign, b'0'.into())
            }

            /// A copy in which each tab has become spaces, up to the next multiple of `tabsize`.
            #[method]
            fn expandtabs(
                &self,
                #[named]
                #[default(8)]
                tabsize: i32,
            ) -> PyResult<Owned<Self>> {
                operations::expand_tabs(self, tabsize)
            }

            /// A copy in lower case.
            #[method]
            pub fn lower(&self) -> PyResult<Owned<Self>> {
                self.with_case(Case::Lower)
            }

            /// A copy in upper case.
            #[method]
            pub fn upper(&self) -> PyResult<Owned<Self>> {
                self.with_case(Case::Upper)
            }

            /// A copy with upper and lower case exchanged.
            #[method]
            fn swapcase(&self) -> PyResult<Owned<Self>> {
                self.with_case(Case::Swapped)
            }

            /// A copy in which each word begins with a capital and goes on in lower case.
            #[method]
            fn title(&self) -> PyResult<Owned<Self>> {
                self.with_case(Case::Title)
            }

            /// A copy that begins with a capital and goes on in lower case.
            #[method]
            fn capitalize(&self) -> PyResult<Owned<Self>> {
                self.with_case(Case::Capitalized)
            }

            /// Whether there are cased letters, all in lower case.
            #[method]
            fn islower(&self) -> bool {
                with_units!(self.view(), |units| case::is_all(units, Self::ALPHABET, rvm_unicode::is_lower))
            }

            /// Whether there are cased letters, all in upper case.
            #[method]
            fn isupper(&self) -> bool {
                with_units!(self.view(), |units| case::is_all(units, Self::ALPHABET, rvm_unicode::is_upper))
            }

            /// Whether there are words, each with a capital first and nowhere else.
            #[method]
            fn istitle(&self) -> bool {
                with_units!(self.view(), |units| case::is_title(units, Self::ALPHABET))
            }

            /// Whether it is not empty and holds only letters.
            #[method]
            fn isalpha(&self) -> PyResult<bool> {
                operations::consists_of(self, rvm_unicode::is_alpha)
            }

            /// Whether it is not empty and holds only letters and numerals.
            #[method]
            fn isalnum(&self) -> PyResult<bool> {
                operations::consists_of(self, rvm_unicode::is_alphanumeric)
            }

            /// Whether it is not empty and holds only digits.
            #[method]
            fn isdigit(&self) -> PyResult<bool> {
                operations::consists_of(self, |code| rvm_unicode::digit(code).is_some())
            }

            /// Whether it is not empty and holds only white space.
            #[method]
            fn isspace(&self) -> PyResult<bool> {
                operations::consists_of(self, |code| Self::ALPHABET.is_space(code))
            }
        }
    };
}

pub(crate) use text_methods;
