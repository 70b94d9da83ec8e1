// What the site's pages import.
