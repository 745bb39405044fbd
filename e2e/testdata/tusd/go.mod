module tusd

go 1.26

require github.com/tus/tusd/v2 v2.9.1

require golang.org/x/exp v0.0.0-20250106191152-7588d65b2ba8 // indirect
