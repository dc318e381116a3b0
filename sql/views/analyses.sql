-- What the files of sql/analyses need besides the views.

CREATE OR REPLACE FUNCTION setting(name text, otherwise text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(nullif(current_setting('literality.' || name, true), ''), otherwise);
COMMENT ON FUNCTION setting IS
    'The value that `--set NAME=VALUE` or `SET literality.NAME` gave, or else the second argument.';

CREATE OR REPLACE FUNCTION share_at_most(part bigint, whole bigint) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (part + 1.9208::float + 1.96::float * sqrt(part::float * (whole - part) / nullif(whole, 0) + 0.9604::float))
       / (whole + 3.8416::float);
COMMENT ON FUNCTION share_at_most IS 'The upper end of Wilson''s 95% interval for the share part / whole.';
