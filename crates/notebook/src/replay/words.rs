//! What is known of each language's names. A call that is on no list is not known to be safe.

use jucode_protocol::Language;

/// Words with white space between them.
#[derive(Clone, Copy)]
pub(super) struct Words(&'static str);

pub(super) struct Vocabulary {
    pub(super) keywords: Words,
    /// Functions and methods that only compute, read files or show something, with the same result each time.
    pub(super) pure: Words,
    /// Methods that are as safe, but change their object.
    pub(super) changing: Words,
    /// They are not safe, but leave every variable as it was.
    pub(super) writing: Words,
    /// Not safe even to mention.
    pub(super) risky: Words,
    /// They may set any variable.
    pub(super) opaque: Words,
    /// Libraries whose functions are judged by the lists above.
    pub(super) libraries: Words,
    /// Libraries that are safe to load and not to use.
    pub(super) outward: Words,
}

impl Words {
    pub(super) fn has(self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|known| known == word)
    }
}

pub(super) fn of(language: Language) -> &'static Vocabulary {
    if language == Language::Python { &PYTHON } else { &R }
}

static PYTHON: Vocabulary = Vocabulary {
    keywords: Words(
        "False None True and as assert break case class continue def del elif else except finally for from global if \
         import in is lambda match nonlocal not or pass raise return try while with yield",
    ),
    pure: Words(
        "abs all any bool bytes chr complex dict display divmod enumerate filter float format frozenset int \
         isinstance len list map max min ord pow print range repr reversed round set slice sorted str sum super \
         tuple type zip Exception KeyError TypeError ValueError \
         capitalize contains count decode encode endswith extract find findall get group groups index isdigit items \
         join keys lower lstrip replace rstrip search split splitlines startswith strip sub title upper values \
         ceil cos exp factorial floor isnan log log10 log2 sin sqrt stdev tan variance loads dumps deepcopy \
         Counter Decimal Fraction OrderedDict chain combinations date datetime defaultdict deque most_common \
         namedtuple partial permutations product reduce strftime strptime timedelta \
         arange argmax argmin argsort array asarray clip column_stack concatenate corrcoef dot eye flatten full \
         histogram hstack inv linspace loadtxt maximum meshgrid minimum norm ones percentile polyfit polyval ravel \
         reshape solve tolist transpose vstack where zeros \
         Categorical DataFrame Series Timedelta Timestamp agg aggregate apply assign astype between concat copy corr \
         cov crosstab cumprod cumsum cut date_range describe diff drop drop_duplicates dropna duplicated explode \
         ffill fillna first get_dummies groupby head idxmax idxmin info isin isna isnull iterrows itertuples last \
         mean median melt merge mode nlargest notna notnull nsmallest nunique pct_change pivot pivot_table prod qcut \
         quantile rank read_csv read_excel read_json read_parquet read_table reindex rename resample reset_index \
         rolling select_dtypes set_index set_option shift size sort_index sort_values stack std tail to_datetime \
         to_dict to_frame to_list to_numeric to_numpy transform unique unstack value_counts var \
         annotate axhline axis axvline bar barh boxplot colorbar figure fill_between grid heatmap hist imshow legend \
         line pie plot scatter set_title set_xlabel set_xlim set_ylabel set_ylim show subplot subplots suptitle text \
         tight_layout xlabel xlim xticks ylabel ylim yticks",
    ),
    changing: Words("add append clear discard extend insert next pop remove reverse setdefault sort update"),
    writing: Words("savefig savetxt submit_output to_csv to_excel to_html to_json to_parquet to_pickle to_sql"),
    risky: Words(
        "environ exit getattr host input now open quit random sample setattr shuffle subprocess system today utcnow",
    ),
    opaque: Words("eval exec get_ipython globals locals vars"),
    libraries: Words(
        "collections copy dataclasses datetime decimal fractions functools itertools json math matplotlib numpy \
         operator pandas re scipy seaborn sklearn statistics statsmodels string typing",
    ),
    outward: Words("csv glob io os pathlib pickle random requests shutil sqlite3 subprocess sys time uuid warnings"),
};

static R: Vocabulary = Vocabulary {
    keywords: Words("FALSE Inf NA NULL NaN TRUE break else for function if in next repeat while"),
    pure: Words(
        "%% %*% %/% %>% %in% %o% abs aggregate all anova any append apply array as.Date as.character as.data.frame \
         as.factor as.integer as.logical as.matrix as.numeric c cat cbind ceiling character class coef colMeans \
         colSums colnames complete.cases cor cos cov cumsum cut data.frame diff dim droplevels duplicated exp factor \
         floor format glm grep grepl gsub head identical ifelse integer invisible is.na is.null lapply length levels \
         list lm log log10 log2 mapply match matrix max mean median merge min na.omit names nchar ncol nrow numeric \
         order paste paste0 predict print prod quantile range rank rbind read.csv read.delim read.table readRDS rep \
         residuals return rev round rowMeans rowSums rownames sapply scale sd seq seq_along seq_len setNames sin \
         solve sort split sprintf sqrt stop str strsplit sub subset substr sum summary t t.test table tail tapply \
         tolower toupper transform trimws unique unlist vapply var vector which which.max which.min with \
         abline barplot boxplot hist legend lines par plot points \
         aes arrange count desc distinct filter geom_bar geom_col geom_histogram geom_line geom_point ggplot \
         group_by inner_join labs left_join mutate n pivot_longer pivot_wider read_csv rename select summarise \
         summarize theme_minimal tibble ungroup",
    ),
    changing: Words(""),
    writing: Words("dev.off ggsave jpeg pdf png saveRDS svg write.csv write.table writeLines write_csv"),
    risky: Words("Sys.Date Sys.time file file.remove q quit rnorm runif sample system system2 unlink url"),
    opaque: Words("assign attach eval load rm source"),
    libraries: Words("base dplyr ggplot2 graphics magrittr readr stats stringr tibble tidyr tidyverse utils"),
    outward: Words(""),
};
