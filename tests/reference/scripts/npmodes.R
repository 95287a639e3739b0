library(np)
replayed <- c(replayed, "npcdensbw")

set.seed(2)
d <- data.frame(a = rnorm(60), f = factor(sample(c("u", "v"), 60, TRUE)))
d$g <- factor(findInterval(d$a + (d$f == "u") + rnorm(60, 0, 0.6), c(0, 1)), labels = c("p", "q", "r"))
d$k <- ordered(as.integer(d$g))
new <- transform(d[1:25, ], a = a + 0.2)

fields <- c("conmode", "condens", "confusion.matrix", "CCR.overall", "CCR.byoutcome", "fit.mcfadden")
of_mode <- function(fit) lapply(unclass(fit)[fields], function(field) I(as.numeric(field)))
case(npconmode(npcdensbw(g ~ a + f, data = d, bws = c(0.1, 0.4, 0.2), bandwidth.compute = FALSE)), of_mode, printed = TRUE)
case(npconmode(npcdensbw(k ~ a, data = d, bws = c(0.2, 0.4), bandwidth.compute = FALSE), newdata = new), of_mode, printed = TRUE)

of_scaled <- function(bws) list(bw = I(bws$bw), bandwidth = I(bws$bandwidth$x))
case(npregbw(a ~ f + k, data = d, bws = c(1.06, 2), bwscaling = TRUE, bandwidth.compute = FALSE), of_scaled, printed = TRUE)
case(npudensbw(~ a + k, data = d, bws = c(1.06, 2), bwscaling = TRUE, bandwidth.compute = FALSE), of_scaled, printed = TRUE)
