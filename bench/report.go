package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// sample is the values that one measure has given.
type sample []float64

func (s sample) quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(q*float64(len(s))))-1]
}

func (s sample) median() float64 { return s.quantile(0.5) }

// String is the median, and the least and greatest values.
func (s sample) String() string {
	if len(s) < 2 {
		return figure(s.median())
	}
	return fmt.Sprintf("%s (%s–%s)", figure(s.median()), figure(slices.Min(s)), figure(slices.Max(s)))
}

// figure keeps three digits.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// direction says which values are the better ones.
type direction bool

const higher, lower direction = true, false

// heat is one measure, taken of each rival and limit.
type heat struct {
	title   string
	better  direction
	names   []string
	samples map[string]sample
}

func newHeat(title string, better direction) *heat {
	return &heat{title: title, better: better, samples: map[string]sample{}}
}

func (h *heat) add(name string, value float64) {
	if h.samples[name] == nil {
		h.names = append(h.names, name)
	}
	h.samples[name] = append(h.samples[name], value)
}

// race is several measures of the same rivals.
type race []*heat

func (r race) print(out io.Writer) {
	for _, h := range r {
		fmt.Fprintf(out, "| %s | median (range) | Outbox ÷ it |\n|---|---|---|\n", h.title)
		for _, name := range h.names {
			fmt.Fprintf(out, "| %s | %s | %s |\n", name, h.samples[name], ratio(h.samples[ours], h.samples[name]))
		}
		fmt.Fprintln(out)
	}
}

func ratio(a, b sample) string { return figure(a.median()/b.median()) + "×" }
