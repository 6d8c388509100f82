package printer

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
)

// An object is written with its keys in order. docs/doctor-json.md specifies them.
type object = map[string]any

// JSON writes reports, and a comparison unless that is nil, as one object.
func JSON(w io.Writer, reports []*doctor.Report, comparison *doctor.Comparison) error {
	document := reportsObject(reports)
	if comparison != nil {
		document["comparison"] = object{
			"before": reportsObject([]*doctor.Report{comparison.Before}),
			"joins": each(comparison.Pairs, func(p doctor.Pair) object {
				return object{"before": outcomeObject(p.Before), "after": outcomeObject(p.After)}
			}),
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// each never returns nil, which JSON would spell null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func texts(items []string) []string { return append([]string{}, items...) }

func settings(given map[string]string) map[string]string { return maps.Collect(maps.All(given)) }

// known returns nil for what was not measured.
func known(n int64) any {
	if n < 0 {
		return nil
	}
	return n
}

func seconds(d time.Duration) any {
	if d < 0 {
		return nil
	}
	return d.Seconds()
}

func moment(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func reportsObject(reports []*doctor.Report) object {
	applications := []object{}
	queries := []object{}
	for i, report := range reports {
		a := report.Application
		applications = append(applications, object{
			"id":       a.ID,
			"name":     a.Name,
			"engine":   a.Engine,
			"version":  a.Version,
			"source":   a.Source,
			"start":    moment(a.Start),
			"seconds":  seconds(a.Elapsed),
			"settings": settings(a.Settings),
			"damage":   a.Damage,
		})
		for _, q := range report.Queries {
			queries = append(queries, queryObject(i, q))
		}
	}
	return object{"applications": applications, "queries": queries}
}

func queryObject(application int, q *doctor.Query) object {
	p := q.Profile
	return object{
		"application": application,
		"id":          p.ID,
		"description": p.Description,
		"sql":         p.SQL,
		"start":       moment(p.Start),
		"seconds":     seconds(p.Elapsed),
		"state":       p.State,
		"failure":     p.Failure,
		"settings":    settings(p.Settings),
		"notChecked":  texts(q.NotChecked),
		"joins":       each(q.Joins, joinObject),
		"findings": each(q.Findings, func(f *doctor.Finding) object {
			return object{
				"cause":       f.Cause,
				"join":        known(int64(slices.Index(q.Joins, f.Join))),
				"summary":     f.Summary,
				"costSeconds": seconds(f.Cost),
				"evidence":    texts(f.Evidence),
				"fixes":       each(f.Fixes, fixObject),
			}
		}),
	}
}

func joinObject(j *doctor.Join) object {
	described := j.Node.Join
	side := func(i int) object {
		s := j.Sides[i]
		return object{
			"tables": texts(s.Tables),
			"keys":   each(described.Keys[i], withoutIDs),
			"rows":   known(s.Rows),
			"bytes":  known(s.Bytes),
		}
	}
	return object{
		"strategy":  described.Strategy,
		"type":      described.Type,
		"condition": withoutIDs(described.Condition),
		"build":     described.Build,
		"skewSplit": described.SkewSplit,
		"left":      side(0),
		"right":     side(1),
		"rows":      known(j.Rows),
		"data":      dataObject(j.Data),
	}
}

func dataObject(d *doctor.Data) object {
	if d == nil {
		return nil
	}
	side := func(k doctor.KeyCounts) object {
		return object{"rows": k.Rows, "distinct": k.Distinct, "nulls": k.Nulls, "placeholders": k.Placeholders}
	}
	key := func(k doctor.Key) object {
		return object{"value": k.Value, "leftRows": k.Rows[0], "rightRows": k.Rows[1], "placeholder": k.Placeholder}
	}
	return object{
		"relationship": d.Relationship,
		"rows":         d.Rows,
		"bound":        d.Bound,
		"left":         side(d.Sides[0]),
		"right":        side(d.Sides[1]),
		"hotKeys":      each(d.HotKeys, key),
		"multipliers":  each(d.Multipliers, key),
		"nearMisses":   texts(d.NearMisses),
		"notes":        texts(d.Notes),
	}
}

func fixObject(f *doctor.Fix) object {
	return object{
		"title":       f.Title,
		"sql":         f.SQL,
		"pyspark":     f.PySpark,
		"changesRows": f.ChangesRows,
		"proof":       proofObject(f.Proof),
	}
}

func proofObject(p *doctor.Proof) object {
	if p == nil {
		return nil
	}
	run := func(r doctor.Run) object {
		if p.Failure != "" {
			return nil
		}
		return object{
			"seconds":         seconds(r.Elapsed),
			"strategy":        r.Strategy,
			"largestTaskRows": known(r.LargestTask),
			"spilledBytes":    known(r.Spilled),
			"rows":            known(r.Rows),
			"checksum":        r.Checksum,
		}
	}
	return object{
		"verdict": p.Verdict,
		"reason":  p.Reason,
		"failure": p.Failure,
		"before":  run(p.Before),
		"after":   run(p.After),
	}
}

func outcomeObject(o *doctor.Outcome) object {
	if o == nil {
		return nil
	}
	return object{
		"query":           o.Query.Profile.ID,
		"join":            slices.Index(o.Query.Joins, o.Join),
		"strategy":        o.Join.Node.Join.Strategy,
		"seconds":         seconds(o.Time),
		"largestTaskRows": known(o.LargestTask),
		"spilledBytes":    known(o.Spilled),
		"rows":            known(o.Join.Rows),
		"causes":          causesOf(o),
	}
}
