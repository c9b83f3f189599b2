# The protocol of bench/hazards.py in riskRegression. Prints the held-out AUC and Brier score at five years.
# In each of two outer folds, and once on everyone, two inner folds choose between straight lines and splines
# (four coefficients an input, as ours have) by the partial likelihood of their out-of-fold scores.
suppressMessages({library(riskRegression); library(survival); library(prodlim); library(splines)})
set.seed(1)
cohort <- as.data.frame(data.table::fread(commandArgs(TRUE)[1]))
inputs <- grep("^x", names(cohort), value = TRUE)

# Spline columns are worked out once, which spares R some of the work that ours does in every fold.
bent <- do.call(cbind, lapply(cohort[inputs], ns, df = 4))
colnames(bent) <- paste0("b", seq_len(ncol(bent)))
cohort <- cbind(cohort, bent)
candidates <- list(inputs, colnames(bent))

fit <- function(columns, rows) CSC(reformulate(columns, "Hist(years, status)"), data = rows)
folds <- function(rows) sample(rep_len(1:2, nrow(rows)))

choose_and_fit <- function(rows) {
  fold <- folds(rows)
  likelihood <- sapply(candidates, function(columns) {
    score <- matrix(0, nrow(rows), 2)
    for (k in 1:2) {
      slopes <- sapply(fit(columns, rows[fold != k, ])$models, coef)
      score[fold == k, ] <- scale(as.matrix(rows[fold == k, columns]) %*% slopes, scale = FALSE)
    }
    sum(sapply(1:2, function(cause) coxph(Surv(rows$years, rows$status == cause) ~ score[, cause])$loglik[2]))
  })
  fit(candidates[[which.max(likelihood)]], rows)
}

fold <- folds(cohort)
risk <- numeric(nrow(cohort))
for (k in 1:2) {
  risk[fold == k] <- predictRisk(choose_and_fit(cohort[fold != k, ]), cohort[fold == k, ], times = 5, cause = 1)
}
final <- choose_and_fit(cohort)
scored <- Score(list(risk), Hist(years, status) ~ 1, data = cohort[c("years", "status")], times = 5, cause = 1,
                se.fit = FALSE, null.model = FALSE)
cat(scored$AUC$score$AUC, scored$Brier$score$Brier, "\n")
