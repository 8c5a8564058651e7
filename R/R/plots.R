# ggplot2 pictures, drawn from the tables and labels that Python's own plots use.

# The pronoun that ggplot2 supplies inside aes().
.data <- NULL

ink <- "#222222"
grey <- "#555555"
methods_by_colour <- c("sharp", "bounded", "corollary1", "signed", "two_phase", "unconfounded")

plot.boundfit_result <- function(x, kind = NULL, ...) {
  call <- sys.call()
  if (is.null(attr(x, "boundfit")$state)) stop_boundfit("This result has no plot.", call = call)
  options <- c(if (!is.null(kind)) list(kind = kind), list(...))
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    stop_boundfit("Name each option of the plot, as in term = \"difference\".", call = call)
  }
  picture <- with_call(call, ask_python("picture", options, x, call))
  layers <- switch(picture$kind,
    bounds = bounds_layers,
    sensitivity = sensitivity_layers,
    contour = contour_layers,
    dose = dose_layers,
    risk = risk_layers,
    balance = balance_layers,
    overlap = overlap_layers,
    identified = identified_layers,
    interference = interference_layers,
    graph = graph_layers
  )
  labels <- lapply(picture$labels, function(text) if (nzchar(text)) text)
  ggplot2::ggplot() +
    ggplot2::theme_classic() +
    ggplot2::theme(
      legend.position = "bottom",
      plot.caption = ggplot2::element_text(hjust = 0),
      plot.caption.position = "plot",
      strip.background = ggplot2::element_blank()
    ) +
    ggplot2::labs(
      x = wrap(labels[["x"]], 60), y = wrap(labels[["y"]], 45), caption = wrap(labels$caption, 100),
      colour = NULL, fill = NULL, linetype = NULL
    ) +
    layers(picture)
}

autoplot.boundfit_result <- function(object, kind = NULL, ...) {
  plot(object, kind = kind, ...)
}

wrap <- function(text, width) {
  if (!is.null(text)) paste(strwrap(text, width), collapse = "\n")
}

# Maps aesthetics to columns by name.
mapped <- function(...) {
  columns <- lapply(list(...), as.name)
  do.call(ggplot2::aes, columns)
}

in_order <- function(table, column = "series") {
  table[[column]] <- factor(table[[column]], unique(table[[column]]))
  table
}

series_scales <- function(picture, series, aesthetics = c("colour", "fill")) {
  list(
    ggplot2::scale_discrete_manual(aesthetics, values = rep_len(picture$colours, nlevels(series))),
    if (identical(levels(series), "")) ggplot2::theme(legend.position = "none")
  )
}

axis_scale <- function(picture, axis, ...) {
  scale <- if (axis == "x") ggplot2::scale_x_continuous else ggplot2::scale_y_continuous
  scale(transform = if (grepl(axis, picture$log_axes)) "log10" else "identity", ...)
}

null_line <- function(picture) {
  if (!is.null(picture$null)) {
    ggplot2::geom_hline(yintercept = picture$null, colour = grey, linewidth = 0.3)
  }
}

ribbon <- function(table, x, low, high, alpha) {
  known <- table[!is.na(table[[low]]) & !is.na(table[[high]]), ]
  mapping <- mapped(x = x, ymin = low, ymax = high, fill = "series")
  if (nrow(known)) ggplot2::geom_ribbon(mapping, known, alpha = alpha, show.legend = FALSE)
}

bar <- function(rows, low, high, width, ...) {
  mapping <- mapped(y = "place", xmin = low, xmax = high, ...)
  ggplot2::geom_linerange(mapping, rows[!is.na(rows[[low]]), ], linewidth = width)
}

bounds_layers <- function(picture) {
  rows <- picture$tables$rows
  rows$place <- -seq_len(nrow(rows))
  rows$method <- factor(rows$method, methods_by_colour)
  labels <- ifelse(nzchar(rows$heading), paste0(rows$heading, ": ", rows$label), rows$label)
  figures <- ggplot2::dup_axis(name = NULL, labels = rows$text)
  colours <- stats::setNames(c(picture$colours[c(1, 1:3, 5)], grey), levels(rows$method))
  window <- NULL
  ends <- c("estimate", "lower", "upper", "conf_low", "conf_high")
  seen <- c(picture$null, unlist(rows[ends]))
  if (nzchar(picture$log_axes) && any(seen == 0, na.rm = TRUE)) {
    # A ratio with no lower limit runs off the axis.
    window <- range(seen[is.finite(log(seen))]) * c(1 / 1.25, 1)
    rows[ends] <- lapply(rows[ends], pmax, window[1]^2 / window[2] / 10)
  }
  list(
    if (!is.null(window)) ggplot2::coord_cartesian(xlim = window),
    if (!is.null(picture$null)) {
      ggplot2::geom_vline(xintercept = picture$null, colour = grey, linewidth = 0.3)
    },
    bar(rows, "conf_low", "conf_high", 0.6, colour = "method"),
    bar(rows[!rows$point, ], "lower", "upper", 3.5, colour = "method"),
    ggplot2::geom_point(mapped(x = "estimate", y = "place"), rows, shape = 21, fill = "white"),
    ggplot2::scale_colour_manual(values = colours, guide = "none"),
    axis_scale(picture, "x"),
    ggplot2::scale_y_continuous(
      breaks = rows$place, labels = labels, sec.axis = figures,
      expand = ggplot2::expansion(add = 0.6)
    ),
    ggplot2::theme(axis.line.y = ggplot2::element_blank(), axis.ticks.y = ggplot2::element_blank())
  )
}

# The gamma axis, with the assumed value and the benchmarks marked along its top.
gamma_axis <- function(picture) {
  marks <- picture$tables$marks
  if (!nrow(marks)) {
    return(axis_scale(picture, "x"))
  }
  top <- ggplot2::dup_axis(
    name = NULL, breaks = marks$gamma, labels = marks$label,
    guide = ggplot2::guide_axis(angle = 45, check.overlap = TRUE)
  )
  list(
    ggplot2::geom_vline(
      xintercept = marks$gamma, linetype = ifelse(marks$assumed, "solid", "dotted"),
      colour = grey, linewidth = 0.3
    ),
    axis_scale(picture, "x", sec.axis = top)
  )
}

sensitivity_layers <- function(picture) {
  curves <- picture$tables$curves
  curves <- in_order(curves[order(match(curves$method, methods_by_colour)), ])
  tipping <- picture$tables$tipping
  line <- function(end) {
    ggplot2::geom_line(mapped(x = "gamma", y = end, colour = "series", linetype = "series"), curves)
  }
  dots <- function(column, ...) {
    seen <- tipping[which(tipping[[column]] >= min(curves$gamma) &
                            tipping[[column]] <= max(curves$gamma)), ]
    mapping <- mapped(x = column, colour = "series")
    mapping$y <- picture$null
    if (nrow(seen)) ggplot2::geom_point(mapping, seen, size = 2, show.legend = FALSE, ...)
  }
  named <- stats::setNames(tipping$text, tipping$series)
  list(
    null_line(picture), gamma_axis(picture), axis_scale(picture, "y"),
    ribbon(curves, "gamma", "conf_low", "lower", 0.15),
    ribbon(curves, "gamma", "upper", "conf_high", 0.15),
    line("lower"), line("upper"),
    dots("gamma"), dots("gamma_conf", shape = 21, fill = "white"),
    ggplot2::scale_discrete_manual(
      c("colour", "fill"),
      values = stats::setNames(picture$colours[seq_along(named)], levels(curves$series)),
      breaks = names(named), labels = unname(named)
    ),
    ggplot2::scale_linetype(breaks = names(named), labels = unname(named)),
    ggplot2::theme(legend.direction = "vertical")
  )
}

contour_layers <- function(picture) {
  grid <- picture$tables$grid
  labels <- picture$labels
  surface <- function(column, ...) mapped(x = "x", y = "y", z = column, ...)
  crossing <- function(column, label) {
    values <- grid[[column]]
    grid$line <- label
    if (nzchar(label) && isTRUE(min(values) < picture$null && picture$null < max(values))) {
      ggplot2::geom_contour(
        surface(column, linetype = "line"), grid,
        breaks = picture$null, colour = picture$colours[2], linewidth = 0.8
      )
    }
  }
  crossings <- Map(crossing, c("bound", "limit"), labels[c("tipping", "tipping_conf")])
  reached <- range(grid$bound[grid$reached], picture$null)
  marks <- picture$tables$marks
  ticks <- function(axis) {
    own <- picture$tables$ticks[picture$tables$ticks$axis == axis, ]
    axis_scale(picture, axis, breaks = own$at, labels = own$label)
  }
  # The corner with no limit on either edge can be all but infinite.
  shown <- stats::quantile(grid$bound, c(0.1, 0.9))
  levels <- surface("bound")
  levels$colour <- ggplot2::aes(colour = ggplot2::after_stat(.data$level))$colour
  list(
    if (diff(reached) > 0) {
      ggplot2::geom_contour_filled(
        surface("bound"), grid,
        breaks = reached + c(-1e-9, 1e-9), fill = picture$colours[2], alpha = 0.12
      )
    },
    ggplot2::geom_contour(levels, grid, breaks = pretty(shown)),
    crossings,
    ggplot2::geom_point(
      mapped(x = "x", y = "y"), picture$tables$assumed,
      shape = 23, size = 3, fill = "white"
    ),
    ggplot2::geom_point(mapped(x = "x", y = "y"), marks, size = 1.2),
    ggplot2::geom_text(
      mapped(x = "x", y = "y", label = "label"), marks,
      hjust = -0.15, size = 3, check_overlap = TRUE
    ),
    ticks("x"), ticks("y"),
    if (any(vapply(crossings, Negate(is.null), NA))) {
      dashes <- stats::setNames(c("solid", "dashed"), unlist(labels[c("tipping", "tipping_conf")]))
      ggplot2::scale_linetype_manual(values = dashes)
    },
    ggplot2::scale_colour_viridis_c(name = "bound", end = 0.9),
    ggplot2::theme(legend.position = "right")
  )
}

curve_layers <- function(picture, x) {
  curves <- in_order(picture$tables$curves)
  list(
    null_line(picture),
    ribbon(curves, x, "conf_low", "conf_high", 0.12), ribbon(curves, x, "lower", "upper", 0.3),
    ggplot2::geom_line(mapped(x = x, y = "estimate", colour = "series"), curves),
    ggplot2::geom_point(mapped(x = x, y = "estimate", colour = "series"), curves, size = 1),
    axis_scale(picture, "y"), series_scales(picture, curves$series)
  )
}

dose_layers <- function(picture) {
  reference <- picture$tables$reference
  reference$null <- rep(picture$null, nrow(reference))
  list(
    curve_layers(picture, "dose"),
    if (nrow(reference)) ggplot2::geom_point(mapped(x = "dose", y = "null"), reference, shape = 18)
  )
}

# The numbers at risk lie in the panel, under the curves, so that the picture is one ggplot.
risk_layers <- function(picture) {
  curves <- in_order(picture$tables$curves)
  at_risk <- in_order(picture$tables$at_risk)
  top <- max(curves[c("upper", "conf_high")], na.rm = TRUE)
  lines <- -top * 0.07 * (seq_len(nlevels(at_risk$series) + 1) - 0.2)
  at_risk$place <- lines[as.integer(at_risk$series) + 1]
  risks <- pretty(c(0, top))
  list(
    ribbon(curves, "time", "conf_low", "conf_high", 0.14),
    ribbon(curves, "time", "lower", "upper", 0.3),
    ggplot2::geom_hline(yintercept = 0, linewidth = 0.3),
    ggplot2::geom_line(
      mapped(x = "time", y = "estimate", colour = "series", linetype = "series"), curves
    ),
    ggplot2::geom_text(
      mapped(x = "time", y = "place", label = "text", colour = "series"), at_risk,
      size = 3, show.legend = FALSE
    ),
    ggplot2::scale_x_continuous(breaks = unique(at_risk$time)),
    ggplot2::scale_y_continuous(
      breaks = c(risks, lines),
      labels = c(paste0(100 * risks, "%"), picture$labels$at_risk, levels(at_risk$series))
    ),
    ggplot2::expand_limits(y = lines),
    series_scales(picture, curves$series)
  )
}

interference_layers <- function(picture) {
  list(
    curve_layers(picture, "share"),
    ggplot2::facet_wrap("series"),
    ggplot2::scale_x_continuous(labels = function(share) paste0(100 * share, "%")),
    ggplot2::theme(legend.position = "none", panel.spacing = grid::unit(1.2, "lines"))
  )
}

overlap_layers <- function(picture) {
  bins <- in_order(picture$tables$bins)
  bins$zero <- 0
  bins$height <- ifelse(bins$own, bins$share, -bins$share)
  mapping <- mapped(xmin = "low", xmax = "high", ymin = "zero", ymax = "height", fill = "series")
  list(
    ggplot2::geom_rect(mapping, bins, alpha = 0.7, colour = "white", linewidth = 0.2),
    ggplot2::scale_y_continuous(labels = function(share) paste0(100 * abs(share), "%")),
    series_scales(picture, bins$series, "fill")
  )
}

balance_layers <- function(picture) {
  rows <- picture$tables$rows
  rows$place <- -seq_len(nrow(rows))
  dots <- function(when) {
    rows$when <- factor(picture$labels[[when]], picture$labels[c("before", "after")])
    ggplot2::geom_point(mapped(x = when, y = "place", fill = "when"), rows, shape = 21, size = 2)
  }
  list(
    ggplot2::annotate("rect", xmin = -0.1, xmax = 0.1, ymin = -Inf, ymax = Inf, alpha = 0.1),
    ggplot2::geom_vline(xintercept = 0, colour = grey, linewidth = 0.3),
    bar(rows, "before", "after", 0.2), dots("before"), dots("after"),
    ggplot2::scale_fill_manual(values = c("white", picture$colours[1])),
    ggplot2::scale_y_continuous(breaks = rows$place, labels = rows$label)
  )
}

identified_layers <- function(picture) {
  rows <- picture$tables$rows
  rows$place <- -seq_len(nrow(rows))
  list(
    bar(rows, "conf_low", "conf_high", 0.6),
    ggplot2::geom_point(mapped(x = "estimate", y = "place"), rows, colour = picture$colours[1]),
    ggplot2::scale_y_continuous(
      breaks = rows$place, labels = rows$label, expand = ggplot2::expansion(add = 0.6)
    )
  )
}

graph_layers <- function(picture) {
  nodes <- picture$tables$nodes
  curves <- picture$tables$curves
  nodes$role <- as.character(nodes$role)
  edges <- function(link, ends, ...) {
    head <- if (!is.null(ends)) grid::arrow(20, grid::unit(0.1, "inches"), ends, "closed")
    chosen <- curves[curves$link == link, ]
    mapping <- mapped(x = "x", y = "y", group = "edge")
    if (nrow(chosen)) ggplot2::geom_path(mapping, chosen, arrow = head, linewidth = 0.4, ...)
  }
  roles <- c("outcome", "exposure", "adjusted", "selected", "latent")
  boxes <- mapped(x = "x", y = "y", width = "width", height = "height", fill = "role")
  list(
    edges("->", "last", colour = ink),
    edges("<->", "both", colour = grey, linetype = "dashed"),
    edges("--", NULL, colour = ink),
    ggplot2::geom_tile(
      boxes, nodes,
      colour = grey, alpha = 0.25, linewidth = 0.4,
      linetype = ifelse(nodes$latent, "dashed", "solid")
    ),
    ggplot2::geom_text(mapped(x = "x", y = "y", label = "name"), nodes, colour = ink),
    if (nrow(picture$tables$bounds)) {
      ggplot2::geom_label(
        mapped(x = "x", y = "y", label = "text"), picture$tables$bounds,
        size = 3, fill = "white"
      )
    },
    ggplot2::scale_fill_manual(
      values = stats::setNames(c(picture$colours[c(1, 3:5)], "white"), roles),
      limits = roles, breaks = intersect(roles, nodes$role), na.value = "grey80"
    ),
    ggplot2::coord_fixed(clip = "off"),
    ggplot2::theme_void(),
    ggplot2::theme(
      legend.position = "bottom",
      plot.background = ggplot2::element_rect(fill = "white", colour = NA)
    )
  )
}
