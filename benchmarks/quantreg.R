# Rscript quantreg.R FILE ROWS LEVEL...
# FILE holds doubles by column: the target, then the design. Prints CPU seconds, then coefficients.
suppressMessages(library(quantreg))
arguments <- commandArgs(trailingOnly = TRUE)
table <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), as.integer(arguments[2]))
levels <- as.numeric(arguments[-(1:2)])
y <- table[, 1]
design <- table[, -1]

set.seed(0)
seconds <- Inf
for (run in 1:3) {
  time <- system.time(
    coefficients <- sapply(levels, function(level) rq.fit.pfn(design, y, level)$coefficients)
  )
  seconds <- min(seconds, time[["user.self"]] + time[["sys.self"]])
}
cat(sprintf("%.17g", c(seconds, coefficients)))
