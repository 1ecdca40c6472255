package dashboard

import (
	"fmt"
	"math"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/report"
)

// chart is the window's runtime, in percentages of the plot from its top left. The page can then
// stretch the lines to any width while the labels keep their size.
type chart struct {
	// Used, Area and Forecast are SVG lists of points.
	Used, Area, Forecast string
	Now                  point
	// Reserve is the band that ordinary runs must leave, from the top down. It is 0 with no quota.
	Reserve float64
	// QuotaY is where the quota lies: 0, unless runs went past it.
	QuotaY  float64
	Limited bool
	// RunsOutLabel is empty if the budget lasts until the refill.
	RunsOut      point
	RunsOutLabel string
	Hours        []mark
	Levels       []mark
	Summary      string
}

type point struct{ X, Y float64 }

func (p point) String() string { return fmt.Sprintf("%g,%g ", p.X, p.Y) }

// mark is a label at a place along one axis.
type mark struct {
	At    float64
	Label string
}

// newChart gives nil where the service withholds the used figure.
func newChart(f health.Facts, day []api.Point) *chart {
	b := f.Budget
	window := b.End.Sub(b.Start)
	if b.UsedUnknown || window <= 0 {
		return nil
	}
	// The dispatcher holds ordinary runs back, so the day ends no higher than the quota.
	scale, usedAtEnd := b.Quota, b.Used+min(f.Forecast.Expected, b.Remaining)
	if !b.Limited {
		usedAtEnd = b.Used + f.Forecast.Expected
		scale = usedAtEnd.Truncate(time.Hour) + time.Hour
	}
	top := max(scale, b.Used, time.Second)
	place := func(at time.Time, used time.Duration) point {
		return point{percent(at.Sub(b.Start), window), percent(top-used, top)}
	}

	c := &chart{Now: place(b.At, b.Used), Limited: b.Limited, QuotaY: percent(top-scale, top), Reserve: percent(f.Forecast.Reserve, top)}
	var line strings.Builder
	line.WriteString(place(b.Start, 0).String())
	for _, p := range day {
		if p.At.After(b.Start) && p.At.Before(b.At) {
			line.WriteString(place(p.At, time.Duration(p.UsedSeconds)*time.Second).String())
		}
	}
	c.Used = line.String() + c.Now.String()
	c.Area = c.Used + place(b.At, 0).String()

	c.Summary = fmt.Sprintf("%s used by %s", budget.Human(b.Used), report.Clock(b.At))
	if f.BudgetIsCurrent() {
		c.Forecast = c.Now.String()
		if at := f.Forecast.RunsOutAt; !at.IsZero() && b.Remaining > 0 {
			out := place(at, max(b.Used, b.Quota-f.Forecast.Reserve))
			c.Forecast += out.String()
			c.RunsOut, c.RunsOutLabel = out, "runs out at "+report.Clock(at)
			if !at.After(f.Now) {
				c.RunsOutLabel = "all committed or queued"
			}
			c.Summary += "; " + c.RunsOutLabel
		}
		c.Forecast += place(b.End, usedAtEnd).String()
	}

	const divisions = 4
	for i := range divisions + 1 {
		at := b.Start.Add(window / divisions * time.Duration(i))
		c.Hours = append(c.Hours, mark{place(at, 0).X, at.UTC().Format("15:04")})
		if i > 0 {
			level := scale / divisions * time.Duration(i)
			c.Levels = append(c.Levels, mark{place(b.Start, level).Y, budget.Human(level)})
		}
	}
	return c
}

// percent is part of whole, from 0 to 100 with two decimals.
func percent(part, whole time.Duration) float64 {
	return math.Round(1e4*max(0, min(1, part.Seconds()/whole.Seconds()))) / 100
}
