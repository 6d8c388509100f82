// Package format says what a file format is to the rest of dovetail. The packages under it are the formats.
package format
