import { render } from 'preact';
import type { SharedPage } from '../../src/service/page/views';
import '../styles/base.css';
import '../styles/shell.css';
import '../styles/overview.css';
import '../styles/views.css';
import '../context/report/report.css';
import { Page } from './page';
import './page.css';

const page = JSON.parse(document.getElementById('figures')?.textContent ?? '') as SharedPage;
// Nobody can unfold a picture on paper.
addEventListener('beforeprint', () => document.querySelectorAll('details').forEach((each) => (each.open = true)));
render(<Page page={page} />, document.body.appendChild(document.createElement('div')));
